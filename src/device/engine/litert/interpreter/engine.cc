#include "device/engine/litert/interpreter/engine.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/packages.h"
#include "core/model/tflite/reader.h"
#include "core/plan/litert_interpreter.h"
#include "device/engine/decoder.h"
#include "device/engine/litert/buffer.h"
#include "device/engine/litert/interpreter/interpreter.h"
#include "device/engine/litert/interpreter/node_timer.h"

namespace nnlap::litert::classic {
namespace {

Shape dimensions_of(const RawTensor& tensor) {
  const std::span<const int> dimensions = tensor.dimensions->items();
  return {dimensions.begin(), dimensions.end()};
}

// `strings` gets the memory behind the view of a tensor of strings.
TensorView view_of_raw(const RawTensor& tensor, std::optional<Tensor>& strings) {
  const ElementType type = element_type_of(tensor.type);
  Shape shape = dimensions_of(tensor);
  if (type == ElementType::kOther) return {};
  const std::size_t least = type == ElementType::kString ? 1 : byte_size(type, shape);
  if (element_count(shape) > 0 && (tensor.data == nullptr || tensor.size < least))
    throw engine_error("the Interpreter left a tensor of shape {} unwritten", format_shape(shape));
  if (type != ElementType::kString) return {type, std::move(shape), {tensor.data, least}};
  return strings.emplace(unpack_strings(std::move(shape), {tensor.data, tensor.size})).view();
}

// The entry point's subgraph, and those that it calls.
std::vector<std::size_t> graphs_under(const MappedFile& file, const Segment& segment) {
  const nnlap::Model model = tflite::read(file, ModelFormat::kTflite);
  std::vector<std::size_t> graphs{
      segment.first_graph ? 0 : model.signature(segment.signature).subgraph};
  for (const Operator* op : model.operators_under(graphs.front()))
    graphs.insert(graphs.end(), op->bodies.begin(), op->bodies.end());
  std::ranges::sort(graphs);
  graphs.erase(std::ranges::unique(graphs).begin(), graphs.end());
  return graphs;
}

class InterpreterSession final : public Session {
 public:
  InterpreterSession(Runtime& runtime, const InterpreterOptions& options, Segment segment)
      : runtime_(&runtime),
        options_(&options),
        segment_(std::move(segment)),
        file_(segment_.path),
        timer_(segment_.profile_folder.empty() ? nullptr : std::make_unique<NodeTimer>()),
        watch_(timer_.get()),
        interpreter_(runtime.load(segment_)),
        inputs_(segment_.inputs.size()),
        strings_(segment_.outputs.size()) {}

  void prepare(const InputShapes& shapes) override {
    external_ = make_external_delegate(*options_);
    interpreter_->start(watch_, external_.get());
    bool settled = true;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const auto& shape = i < shapes.size() && shapes[i] ? shapes[i] : segment_.inputs[i].shape;
      const bool is_known = shape && is_fixed(*shape);
      if (is_known) resize(i, *shape);
      settled &= is_known;
    }
    if (settled) plan();
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    if (planned_ && dimensions_of(interpreter_->input(index)) != tensor.shape) unplan();
    inputs_[index].is_set = true;
    if (planned_) {
      write(index, tensor);
    } else {
      inputs_[index].waiting.emplace(tensor);
    }
  }

  void run() override {
    if (!planned_) plan();
    if (timer_) timer_->begin_run();
    interpreter_->invoke();
  }

  TensorView output(std::size_t index) override {
    return view_of_raw(interpreter_->output(index), strings_[index]);
  }

  EffectiveSettings settings() override {
    EffectiveSettings settings{.threads = options_->threads,
                               .float_type = options_->delegate_float_type};
    Delegation xnnpack = watch_.delegation(graphs(), nullptr);
    const std::string kernels = kernels_in_effect(xnnpack.delegated > 0 && !external_);
    if (external_) {
      settings.delegation = external_delegation();
    } else if (kernels == "xnnpack") {
      xnnpack.delegate = kernels;
      settings.delegation = std::move(xnnpack);
    }
    settings.details = {{kKernelsKey, kernels}};
    settings.native = {{"num_threads", std::to_string(options_->threads)}, {kKernelsKey, kernels}};
    if (external_) settings.native[kDelegatePathKey] = options_->delegate_name();
    for (const auto& [key, value] : options_->delegate_options)
      settings.native[std::string(kDelegateOptionPrefix) + key] = value;
    return settings;
  }

  void start_profile() override { timer_->clear(); }
  KernelProfile finish_profile() override { return std::move(*timer_).finish(); }

 private:
  struct Input {
    bool is_set = false;
    std::optional<Tensor> waiting;  // For the next allocation, which would lose it.
  };

  void resize(std::size_t index, const Shape& shape) {
    if (dimensions_of(interpreter_->input(index)) == shape) return;
    if (!std::ranges::all_of(shape, [](std::int64_t size) { return std::in_range<int>(size); }))
      throw engine_error("shape {} is beyond the Interpreter's 32 bits", format_shape(shape));
    interpreter_->resize(index, std::vector<int>(shape.begin(), shape.end()));
  }

  void write(std::size_t index, const TensorView& tensor) {
    if (tensor.type == ElementType::kString) {
      interpreter_->write_strings(index, tensor);
      return;
    }
    const RawTensor& target = interpreter_->input(index);
    if (target.size != tensor.bytes.size() || (target.data == nullptr && target.size > 0))
      throw engine_error("the Interpreter has no room for input '{}'", segment_.inputs[index].name);
    copy_bytes(tensor.bytes, {target.data, target.size});
  }

  void unplan() {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      std::optional<Tensor> strings;
      if (inputs_[i].is_set)
        inputs_[i].waiting.emplace(view_of_raw(interpreter_->input(i), strings));
    }
    planned_ = false;
  }

  void plan() {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (const auto& tensor = inputs_[i].waiting) resize(i, tensor->view().shape);
    }
    interpreter_->allocate();
    // Other shapes may have made the delegate give back what it took.
    if (external_) require_work_taken(external_delegation());
    if (timer_) timer_->attach(watch_);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (const auto tensor = std::exchange(inputs_[i].waiting, std::nullopt))
        write(i, tensor->view());
    }
    planned_ = true;
  }

  // Found only when asked for, so that reading the model again is no part of the start-up.
  const std::vector<std::size_t>& graphs() {
    if (graphs_.empty()) graphs_ = graphs_under(file_, segment_);
    return graphs_;
  }

  Delegation external_delegation() {
    Delegation delegation = watch_.delegation(graphs(), external_.get());
    delegation.delegate = options_->delegate_name();
    return delegation;
  }

  std::string kernels_in_effect(bool xnnpack_took_some) const {
    const Kernels asked = options_->kernels;
    if (asked == Kernels::kBuiltin || asked == Kernels::kReference) {
      if (xnnpack_took_some)
        throw engine_error("this build of LiteRT ignored the choice of kernels and used XNNPACK");
      return asked == Kernels::kBuiltin ? "builtin" : "reference";
    }
    if (xnnpack_took_some || runtime_->has_xnnpack()) return "xnnpack";
    if (asked == Kernels::kDefault) return "builtin";
    throw engine_error("this build of LiteRT has no XNNPACK")
        .with_hint("name it as litert,lib=PATH, with no variant or kernels");
  }

  const Runtime* runtime_;
  const InterpreterOptions* options_;
  Segment segment_;
  MappedFile file_;  // A cut's file is removed once it is loaded.
  std::unique_ptr<NodeTimer> timer_;
  GraphWatch watch_;
  Handle<Delegate> external_;
  std::unique_ptr<Interpreter> interpreter_;
  std::vector<Input> inputs_;
  std::vector<std::optional<Tensor>> strings_;  // By output.
  std::vector<std::size_t> graphs_;
  bool planned_ = false;
};

std::unique_ptr<Runtime> open_runtime(const std::string& file, const InterpreterOptions& options) {
  if (names_a_python(file)) return open_wheel(file, {}, options);
  // The wheel's library is not loaded to find that it lacks the C API: it would count as memory.
  std::error_code absent;
  const std::filesystem::path package = std::filesystem::absolute(file).parent_path();
  if (package.filename() == "ai_edge_litert" && exists(package / "interpreter.py", absent)) {
    if (const auto python = python_for(package))
      return open_wheel(*python, package.parent_path(), options);
  }
  SharedLibrary library(file);
  if (has_c_api(library)) return open_c_api(std::move(library), options);
  throw engine_error(
      "this LiteRT has the Interpreter only in its wheel's Python, which is not here")
      .with_hint(
          "for a phone, run `nnlap kit android-arm64 litert:interpreter`; elsewhere, name with "
          "lib= a libtensorflowlite_c.so, or a Python that has ai-edge-litert");
}

class InterpreterEngine final : public Engine {
 public:
  InterpreterEngine(const BackendSpec& spec, const std::string& file)
      : options_(InterpreterOptions::of(spec)), runtime_(open_runtime(file, options_)) {}

  EngineIdentity identity() const override {
    EngineIdentity identity = runtime_->identity();
    if (!options_.delegate_path.empty()) identity.adapter = Adapter{options_.delegate_name()};
    return identity;
  }

  std::vector<std::string> variants() const override { return {kInterpreterVariant}; }

  std::unique_ptr<Session> load(const Segment& segment) override {
    return std::make_unique<InterpreterSession>(*runtime_, options_, segment);
  }

  std::unique_ptr<Decoder> load_decoder(const Segment& /*segment*/,
                                        const nnlap::Model& /*model*/) override {
    throw usage_error("nnlap generates through LiteRT's CompiledModel, and not its Interpreter")
        .with_hint("use litert:xnnpack, with a library of LiteRT 2");
  }

 private:
  InterpreterOptions options_;
  std::unique_ptr<Runtime> runtime_;
};

}  // namespace

bool has_only_interpreter(const std::string& file) {
  if (names_a_python(file)) return true;
  const SharedLibrary library(file);
  return has_c_api(library) && library.find<void()>("LiteRtCreateCompiledModel") == nullptr;
}

std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file) {
  return std::make_unique<InterpreterEngine>(spec, file);
}

}  // namespace nnlap::litert::classic
