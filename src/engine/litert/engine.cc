#include "engine/litert/engine.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/error.h"
#include "base/packages.h"
#include "cutting/sub_model.h"
#include "engine/dynamic_outputs.h"
#include "engine/litert/buffer.h"
#include "engine/litert/options.h"
#include "engine/litert/profiler.h"
#include "engine/port_order.h"

namespace nnlap::litert {
namespace {

// Nothing from a release that does not tell.
std::optional<Delegation> read_delegation(const SharedLibrary& library, CompiledModel* compiled) {
  auto* const get =
      library.find<Status(CompiledModel*, Metrics**)>("LiteRtCompiledModelGetDelegationMetrics");
  Metrics* metrics = nullptr;
  if (get == nullptr || get(compiled, &metrics) != 0) return std::nullopt;

  const auto ask = [&]<typename... Args>(const char* name, Args... args) {
    check(library.require<Status(Args...)>(name)(args...), "report its delegation");
  };
  Delegation delegation;
  std::size_t accelerators = 0;
  ask("LiteRtGetDelegationMetricsTotalNodeCount", metrics, &delegation.operators);
  ask("LiteRtGetNumDelegationMetricsAccelerators", metrics, &accelerators);
  for (std::size_t i = 0; i < accelerators; ++i) {
    AcceleratorMetrics* accelerator = nullptr;
    int nodes = 0;
    int partitions = 0;
    ask("LiteRtGetDelegationMetricsAccelerator", metrics, i, &accelerator);
    ask("LiteRtGetAcceleratorDelegationMetricsDelegatedNodeCount", accelerator, &nodes);
    ask("LiteRtGetAcceleratorDelegationMetricsPartitionCount", accelerator, &partitions);
    delegation.delegated += nodes;
    delegation.partitions += partitions;
  }
  return delegation;
}

class LiteRtSession final : public Session {
 public:
  // From `bytes` if there are any, and otherwise from the segment's path.
  LiteRtSession(const Api& api, Environment* environment, Segment segment, MappedFile bytes = {})
      : api_(&api),
        environment_(environment),
        segment_(std::move(segment)),
        bytes_(std::move(bytes)) {
    const auto memory = bytes_.bytes();
    model_ = Handle<Model>::make(api.LiteRtDestroyModel, [&](auto out) {
      check(memory.empty()
                ? api.LiteRtCreateModelFromFile(environment, segment_.path.c_str(), out)
                : api.LiteRtCreateModelFromBuffer(environment, memory.data(), memory.size(), out),
            "load the model");
    });
    Signature* const signature = find_signature();
    input_slots_ = slots_of(signature, segment_.inputs, api.LiteRtGetSignatureInputName);
    output_slots_ = slots_of(signature, segment_.outputs, api.LiteRtGetSignatureOutputName);
    for (const TensorSpec& spec : segment_.inputs) {
      inputs_.push_back({.shape = spec.shape, .planned_shape = spec.shape});
    }
    input_buffers_.resize(inputs_.size());
    outputs_.resize(segment_.outputs.size());
    output_buffers_.resize(outputs_.size());
  }

  void prepare(const InputShapes& shapes) override {
    options_ = make_options(*api_, segment_);
    compiled_ = Handle<CompiledModel>::make(api_->LiteRtDestroyCompiledModel, [&](auto out) {
      check(api_->LiteRtCreateCompiledModel(environment_, model_.get(), options_.get(), out),
            "prepare the model");
    });
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (shapes[i]) inputs_[i].shape = shapes[i];
    }
    const auto settled = [](const Input& input) { return input.shape && is_fixed(*input.shape); };
    if (std::ranges::all_of(inputs_, settled)) plan();
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    const bool strings = tensor.type == ElementType::kString;
    const std::vector<std::byte> packed = strings ? pack_strings(tensor) : std::vector<std::byte>();
    const std::span<const std::byte> bytes = strings ? packed : tensor.bytes;

    Input& input = inputs_[index];
    const bool reshaped = input.shape != tensor.shape;
    if (reshaped || input.buffer.get() == nullptr || input.buffer.bytes().size() != bytes.size()) {
      input.buffer = Buffer(*api_, tensor.type, tensor.shape, bytes.size());
      input_buffers_[input_slots_[index]] = input.buffer.get();
      input.shape = tensor.shape;
      planned_ &= !reshaped;
    }
    copy_bytes(bytes, input.buffer.bytes());
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    const TensorSpec& spec = segment_.inputs[index];
    inputs_[index].buffer = Buffer(*api_, spec.type, *spec.shape, memory);
    input_buffers_[input_slots_[index]] = inputs_[index].buffer.get();
    return true;
  }

  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    const TensorSpec& spec = segment_.outputs[index];
    outputs_[index].buffer = Buffer(*api_, spec.type, *spec.shape, memory);
    output_buffers_[output_slots_[index]] = outputs_[index].buffer.get();
    return true;
  }

  void run() override {
    if (!planned_) plan();
    Status status = invoke();
    while (status != 0 && grow_outputs()) status = invoke();
    check(status, "run the model");
  }

  TensorView output(std::size_t index) override {
    const ElementType type = segment_.outputs[index].type;
    Output& output = outputs_[index];
    const Shape shape = shape_of(output_layouts(false)[output_slots_[index]]);
    if (type == ElementType::kString) {
      return output.strings.emplace(unpack_strings(shape, output.buffer.bytes())).view();
    }
    if (byte_size(type, shape) > output.buffer.bytes().size()) {
      throw engine_error("output '{}' outgrew its buffer", segment_.outputs[index].name);
    }
    return {type, shape, output.buffer.bytes().first(byte_size(type, shape))};
  }

  EffectiveSettings settings() override {
    const BackendSpec& backend = segment_.backend;
    EffectiveSettings settings{.native = cpu_options(backend)};
    settings.threads = backend.variant == "reference" ? 1 : backend.thread_count();
    if (forces_half_precision(backend)) settings.float_type = ElementType::kF16;

    const auto delegation = read_delegation(api_->library, compiled_.get());
    if (backend.variant == "xnnpack") {
      settings.delegation = delegation;
      if (delegation) settings.delegation->delegate = backend.variant;
    } else if (delegation && delegation->delegated != 0) {
      throw engine_error("this build of LiteRT ignored the choice of kernels and used XNNPACK");
    }
    return settings;
  }

  void start_profile() override { start_profiler(api_->library, compiled_.get()); }

  KernelProfile finish_profile() override {
    return read_profiler(api_->library, compiled_.get(), segment_.backend.variant == "xnnpack");
  }

 private:
  struct Input {
    std::optional<Shape> shape;
    std::optional<Shape> planned_shape;
    Buffer buffer;
  };
  struct Output {
    Buffer buffer;
    std::optional<Tensor> strings;
  };

  Signature* find_signature() {
    std::size_t count = 0;
    check(api_->LiteRtGetNumModelSignatures(model_.get(), &count), "list the signatures");
    for (signature_ = 0; signature_ < count; ++signature_) {
      Signature* signature = nullptr;
      const char* key = nullptr;
      check(api_->LiteRtGetModelSignature(model_.get(), signature_, &signature),
            "find a signature");
      check(api_->LiteRtGetSignatureKey(signature, &key), "name a signature");
      if (segment_.signature.empty() || segment_.signature == key) return signature;
    }
    throw engine_error("LiteRT does not see signature '{}'", segment_.signature);
  }

  static std::vector<std::size_t> slots_of(Signature* signature, std::span<const TensorSpec> ports,
                                           Status (*name_of)(Signature*, size_t, const char**)) {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < ports.size(); ++i) {
      const char* name = nullptr;
      check(name_of(signature, i, &name), "name a tensor");
      names.emplace_back(name);
    }
    return match_ports(ports, names);
  }

  std::vector<Layout> output_layouts(bool allocate) const {
    std::vector<Layout> layouts(outputs_.size());
    check(api_->LiteRtGetCompiledModelOutputTensorLayouts(compiled_.get(), signature_,
                                                          layouts.size(), layouts.data(), allocate),
          "allocate the model's tensors");
    return layouts;
  }

  bool is_dynamic(std::size_t output) const {
    const TensorSpec& spec = segment_.outputs[output];
    return !spec.has_fixed_shape() || spec.type == ElementType::kString;
  }

  void reserve_output(std::size_t index, const Layout& layout, std::size_t spare) {
    const ElementType type = segment_.outputs[index].type;
    Shape shape = shape_of(layout);
    std::ranges::replace(shape, kFreeDimension, 1);
    const std::size_t size = std::max(byte_size(type, shape), is_dynamic(index) ? spare : 0);
    Buffer& buffer = outputs_[index].buffer;
    if (buffer.get() != nullptr && size <= buffer.bytes().size()) return;
    buffer = Buffer(*api_, type, shape, size);
    output_buffers_[output_slots_[index]] = buffer.get();
  }

  void plan() {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Input& input = inputs_[i];
      if (!input.shape || input.shape == input.planned_shape) continue;
      const Layout layout = layout_of(*input.shape);
      check(api_->LiteRtCompiledModelResizeInputTensor(compiled_.get(), signature_, input_slots_[i],
                                                       layout.dimensions.data(), layout.rank),
            "resize an input");
      input.planned_shape = input.shape;
    }
    const std::vector<Layout> layouts = output_layouts(true);
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      reserve_output(i, layouts[output_slots_[i]], kDynamicOutputBytes);
    }
    planned_ = true;
  }

  // After a failed run, which LiteRT does not explain: true if there is more room to try with.
  bool grow_outputs() {
    bool grown = false;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (!is_dynamic(i) || outputs_[i].buffer.bytes().size() >= kMostDynamicOutputBytes) continue;
      reserve_output(i, output_layouts(false)[output_slots_[i]], kMostDynamicOutputBytes);
      grown = true;
    }
    return grown;
  }

  Status invoke() {
    return api_->LiteRtRunCompiledModel(compiled_.get(), signature_, input_buffers_.size(),
                                        input_buffers_.data(), output_buffers_.size(),
                                        output_buffers_.data());
  }

  const Api* api_;
  Environment* environment_;
  Segment segment_;
  MappedFile bytes_;
  std::size_t signature_ = 0;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
  // LiteRT's position for each of our ports, and the buffers in that order.
  std::vector<std::size_t> input_slots_;
  std::vector<std::size_t> output_slots_;
  std::vector<TensorBuffer*> input_buffers_;
  std::vector<TensorBuffer*> output_buffers_;
  Handle<Model> model_;
  Handle<Options> options_;
  Handle<CompiledModel> compiled_;
  bool planned_ = false;
};

class LiteRtEngine final : public Engine {
 public:
  explicit LiteRtEngine(const std::string& file) : api_{SharedLibrary(file)} {
    constexpr std::int64_t kWarnings = 2;
    // Naming the CPU alone stops LiteRT from loading its GPU plug-in.
    const std::array<EnvironmentOption, 2> options{{
        {.tag = EnvironmentOption::kAccelerators, .value = kCpuAccelerator},
        {.tag = EnvironmentOption::kLogLevel, .value = kWarnings},
    }};
    environment_ = Handle<Environment>::make(api_.LiteRtDestroyEnvironment, [&](auto out) {
      check(api_.LiteRtCreateEnvironment(options.size(), options.data(), out), "start");
    });
  }

  // The library does not know its release.
  EngineIdentity identity() const override {
    const std::string& path = api_.library.path();
    return {distribution_version(path, "ai_edge_litert").value_or("unknown"), path};
  }

  std::unique_ptr<Session> load(const Segment& segment) override {
    return std::make_unique<LiteRtSession>(api_, environment_.get(), segment);
  }

  std::unique_ptr<Session> load_cut(const Segment& segment, const nnlap::Model& model) override {
    if (model.format != ModelFormat::kTflite) return Engine::load_cut(segment, model);
    return std::make_unique<LiteRtSession>(api_, environment_.get(), segment,
                                           tflite_in_place(model, segment));
  }

 private:
  Api api_;
  Handle<Environment> environment_;
};

}  // namespace

std::unique_ptr<Engine> open(const BackendSpec& /*spec*/, const std::string& file) {
  return std::make_unique<LiteRtEngine>(file);
}

}  // namespace nnlap::litert
