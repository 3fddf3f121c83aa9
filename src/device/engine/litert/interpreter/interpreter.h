#pragma once

#include <memory>
#include <span>

#include "core/base/shared_library.h"
#include "core/plan/engine_facts.h"
#include "core/plan/plan.h"
#include "core/tensor/tensor.h"
#include "device/engine/litert/interpreter/graph_watch.h"
#include "device/engine/litert/interpreter/options.h"

// What differs between the two ways to the Interpreter: a library's C API, and the wheel's Python.
namespace nnlap::litert::classic {

// A segment's entry point. Call `start` once, then `resize` and `allocate`, before anything else.
// Ports are numbered as in the segment.
class Interpreter {
 public:
  Interpreter() = default;
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  virtual ~Interpreter() = default;

  // Applies the watch, and then `external` unless it is null. Both must outlive this.
  virtual void start(GraphWatch& watch, Delegate* external) = 0;

  virtual void resize(std::size_t input, std::span<const int> dimensions) = 0;
  // Moves the tensors' data, and may lose it. The first call applies XNNPACK.
  virtual void allocate() = 0;
  virtual void invoke() = 0;

  virtual RawTensor& input(std::size_t index) = 0;
  virtual const RawTensor& output(std::size_t index) = 0;
  // Strings take memory that only the Interpreter may allocate.
  virtual void write_strings(std::size_t input, const TensorView& strings) = 0;
};

// A build of the Interpreter. It must outlive what it loads.
class Runtime {
 public:
  Runtime() = default;
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  virtual ~Runtime() = default;

  virtual EngineIdentity identity() const = 0;
  // False if it may lack XNNPACK, which then only a model can show.
  virtual bool has_xnnpack() const = 0;
  virtual std::unique_ptr<Interpreter> load(const Segment& segment) = 0;
};

bool has_c_api(const SharedLibrary& library);
std::unique_ptr<Runtime> open_c_api(SharedLibrary library, const InterpreterOptions& options);

// With an empty `packages`, the wheel is the one that this Python imports by itself.
std::unique_ptr<Runtime> open_wheel(const std::string& python, const std::string& packages,
                                    const InterpreterOptions& options);

}  // namespace nnlap::litert::classic
