#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

// The layouts that the Interpreter shares with a delegate. External delegates are built apart from
// it, so these only ever grow at the end. Fields that nnlap does not use are left unnamed, and
// Context, Node and Registration, of which it holds only pointers, are cut short.
namespace nnlap::litert::classic {

using Status = int;

struct Context;
struct Delegate;

struct IntArray {
  int size;

  std::span<const int> items() const { return {&size + 1, static_cast<std::size_t>(size)}; }
};

struct RawTensor {
  int type;
  std::byte* data;
  const IntArray* dimensions;
  std::array<int, 3> before_size;
  std::size_t size;  // In bytes.
  std::array<void*, 8> after_size;
};
static_assert(sizeof(RawTensor) == 112);

// What a delegate's node holds in place of an operator's options.
struct Partition {
  Delegate* delegate;
  const IntArray* nodes;
};

struct Node {
  std::array<void*, 5> before_options;
  const void* options;
  const void* custom_options;
  int custom_options_size;
  const Delegate* delegate;  // Set if the node stands for a Partition.
};

struct Registration {
  using Invoke = Status (*)(Context*, Node*);

  std::array<void*, 3> before_invoke;
  Invoke invoke;
  void* after_invoke;
  std::int32_t code;
  const char* custom_name;
  int version;
};

// Delegates call it through its table of virtual functions, so their order matters.
class Profiler {
 public:
  // The kinds of event by which a delegate tells of one of its own operators.
  static constexpr unsigned kInsideDelegate = 4U | 8U;

  Profiler() = default;
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  virtual ~Profiler() = default;

  virtual std::uint32_t begin(const char* /*tag*/, unsigned /*kind*/, std::int64_t /*first*/,
                              std::int64_t /*second*/) {
    return 0;
  }
  virtual void end_with(std::uint32_t /*event*/, std::int64_t /*first*/, std::int64_t /*second*/) {}
  virtual void end(std::uint32_t /*event*/) {}
  virtual void add(const char* tag, unsigned kind, std::uint64_t microseconds, std::int64_t first,
                   std::int64_t second) = 0;
  virtual void add_with_data(const char* /*tag*/, unsigned /*kind*/, const void* /*data*/) {}
};

// One subgraph.
struct Context {
  using GetPlan = Status (*)(Context*, IntArray**);
  using GetNode = Status (*)(Context*, int, Node**, Registration**);

  std::size_t tensor_count;
  GetPlan get_plan;
  RawTensor* tensors;
  std::array<void*, 4> before_get_node;
  GetNode get_node;
  std::array<void*, 5> before_profiler;
  Profiler* profiler;
};

struct Delegate {
  static constexpr std::int64_t kAllowsDynamicTensors = 1;

  void* owner;
  Status (*prepare)(Context*, Delegate*);
  std::array<void*, 3> before_flags;
  std::int64_t flags;
  std::array<void*, 4> after_flags;  // With room for later releases' fields.
};

}  // namespace nnlap::litert::classic
