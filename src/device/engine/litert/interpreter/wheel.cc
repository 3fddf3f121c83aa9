#include "core/base/error.h"
#include "core/base/text.h"
#include "device/engine/litert/interpreter/interpreter.h"
#include "device/engine/python.h"

namespace nnlap::litert::classic {
namespace {

constexpr const char* kWheelSource =
#include "device/engine/litert/interpreter/wheel.py.inc"
    ;

const char* name_for_wheel(Kernels kernels) {
  if (kernels == Kernels::kBuiltin) return "builtin";
  return kernels == Kernels::kReference ? "reference" : "xnnpack";
}

// Python would copy each tensor, and knows fewer types, so they are reached through the watch.
class WheelInterpreter final : public Interpreter {
 public:
  // The caller holds Python's turn.
  WheelInterpreter(const Python& python, const PythonObject& wheel,
                   const InterpreterOptions& options, const Segment& segment)
      : python_(&python),
        entry_(python.call(wheel, "load", "yssi", segment.path.c_str(),
                           segment.first_graph ? "" : segment.signature.c_str(),
                           name_for_wheel(options.kernels), options.threads)),
        invoke_(python.attribute(entry_, "invoke")),
        graph_(number_of(python.attribute(entry_, "graph"))),
        inputs_(tensors_of("inputs", segment.inputs)),
        outputs_(tensors_of("outputs", segment.outputs)) {}
  WheelInterpreter(const WheelInterpreter&) = delete;
  WheelInterpreter& operator=(const WheelInterpreter&) = delete;
  ~WheelInterpreter() override {
    const Python::Turn turn(*python_);
    invoke_ = {};
    entry_ = {};
  }

  void start(GraphWatch& watch, Delegate* external) override {
    watch_ = &watch;
    for (Delegate* const delegate : {watch.delegate(), external}) {
      if (delegate != nullptr) ask("apply", "k", reinterpret_cast<std::uintptr_t>(delegate));
    }
  }

  void resize(std::size_t input, std::span<const int> dimensions) override {
    send("resize", input, std::as_bytes(dimensions));
  }

  void allocate() override { ask("allocate", ""); }

  void invoke() override {
    const Python::Turn turn(*python_);
    python_->call(invoke_);
  }

  RawTensor& input(std::size_t index) override { return watch_->tensor(graph_, inputs_[index]); }

  const RawTensor& output(std::size_t index) override {
    return watch_->tensor(graph_, outputs_[index]);
  }

  void write_strings(std::size_t input, const TensorView& strings) override {
    send("write_strings", input, strings.bytes);
  }

 private:
  template <typename... Args>
  void ask(const char* method, const char* format, Args... args) {
    const Python::Turn turn(*python_);
    python_->call(entry_, method, format, args...);
  }

  void send(const char* method, std::size_t input, std::span<const std::byte> bytes) {
    const Python::Turn turn(*python_);
    python_->call(entry_, method, "nO", inputs_[input], python_->view_of(bytes).get());
  }

  std::size_t number_of(const PythonObject& object) const {
    return parse_unsigned(python_->text_of(object)).value_or(-1);
  }

  std::vector<std::size_t> tensors_of(const char* side, std::span<const TensorSpec> ports) const {
    std::vector<std::size_t> tensors;
    for (const TensorSpec& port : ports) {
      tensors.push_back(number_of(
          python_->call(entry_, "tensor_of", "sny", side, tensors.size(), port.name.c_str())));
    }
    return tensors;
  }

  const Python* python_;
  PythonObject entry_;
  PythonObject invoke_;
  std::size_t graph_;
  std::vector<std::size_t> inputs_;
  std::vector<std::size_t> outputs_;
  const GraphWatch* watch_ = nullptr;
};

class WheelRuntime final : public Runtime {
 public:
  WheelRuntime(std::string program, const std::string& packages, InterpreterOptions options)
      : program_(std::move(program)),
        options_(std::move(options)),
        python_(PythonInstall::of(program_), "LiteRT's Interpreter") {
    const Python::FirstTurn turn(python_);
    const PythonObject module = python_.run_module("nnlap_litert", kWheelSource);
    try {
      wheel_ = python_.call(module, "Wheel", "(y)", packages.c_str());
    } catch (const Error& error) {
      throw error.with_hint(fmt::format("run `{} -m pip install ai-edge-litert`", program_));
    }
  }
  WheelRuntime(const WheelRuntime&) = delete;
  WheelRuntime& operator=(const WheelRuntime&) = delete;
  ~WheelRuntime() override {
    const Python::Turn turn(python_);
    wheel_ = {};
  }

  EngineIdentity identity() const override {
    const Python::Turn turn(python_);
    return {python_.text_of(python_.call(wheel_, "version", "")), program_};
  }

  bool has_xnnpack() const override { return true; }

  std::unique_ptr<Interpreter> load(const Segment& segment) override {
    const Python::Turn turn(python_);
    return std::make_unique<WheelInterpreter>(python_, wheel_, options_, segment);
  }

 private:
  std::string program_;
  InterpreterOptions options_;
  Python python_;
  PythonObject wheel_;
};

}  // namespace

std::unique_ptr<Runtime> open_wheel(const std::string& python, const std::string& packages,
                                    const InterpreterOptions& options) {
  return std::make_unique<WheelRuntime>(python, packages, options);
}

}  // namespace nnlap::litert::classic
