#include "device/engine/litert/engine.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/packages.h"
#include "core/model/tflite/cut.h"
#include "core/plan/litert_interpreter.h"
#include "device/engine/litert/buffer.h"
#include "device/engine/litert/decoder/decoder.h"
#include "device/engine/litert/delegation.h"
#include "device/engine/litert/device_buffers.h"
#include "device/engine/litert/environment.h"
#include "device/engine/litert/interpreter/engine.h"
#include "device/engine/litert/loaded_model.h"
#include "device/engine/litert/options.h"
#include "device/engine/litert/output_buffer.h"
#include "device/engine/litert/profiler.h"

namespace nnlap::litert {
namespace {

class LiteRtSession final : public Session {
 public:
  // From `bytes` if there are any, and otherwise from the segment's path.
  LiteRtSession(const Api& api, Environment* environment, Segment segment, MappedFile bytes = {})
      : api_(&api),
        environment_(environment),
        segment_(std::move(segment)),
        bytes_(std::move(bytes)),
        model_(load_model(api, environment, segment_.path, bytes_.bytes())),
        signature_(find_signature(api, model_.get(), segment_.signature, segment_.inputs,
                                  segment_.outputs)) {
    for (const TensorSpec& spec : segment_.inputs) {
      inputs_.push_back({.shape = spec.shape, .planned_shape = spec.shape});
    }
    for (const TensorSpec& spec : segment_.outputs) outputs_.emplace_back(api, spec);
    find_sources();
    find_places();
  }

  void prepare(const InputShapes& shapes) override {
    if (is_accelerated()) {
      compile_for_accelerator();
    } else {
      check(compile(false), "prepare the model");
    }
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
      list_buffer(input.buffer);
      input.shape = tensor.shape;
      planned_ &= !reshaped;
    }
    copy_bytes(bytes, input.buffer.bytes());
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    if (shares_tensors_) return false;
    const TensorSpec& spec = segment_.inputs[index];
    inputs_[index].buffer = Buffer(*api_, spec.type, *spec.shape, memory);
    list_buffer(inputs_[index].buffer);
    return true;
  }

  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    if (shares_tensors_) return false;
    outputs_[index].bind(memory);
    list_buffer(outputs_[index].buffer());
    return true;
  }

  void run() override {
    if (!planned_) plan();
    reached_.clear();
    Status status = invoke();
    while (status != 0 && grow_outputs()) status = invoke();
    if (status != 0 && is_accelerated())
      std::fputs(read_reports(api_->library, compiled_.get()).c_str(), stderr);
    check(status, "run the model");
  }

  TensorView output(std::size_t index) override {
    if (reached_.empty()) reached_ = output_layouts(false);
    const Shape shape = shape_of(reached_[signature_.output_slots[index]]);
    TensorView view = outputs_[index].read(shape, sources_[index]->bytes());
    const bool is_own = sources_[index] == &outputs_[index].buffer();
    if (is_own && !view.bytes.empty() && outputs_[index].looks_unwritten()) require_second_run();
    return view;
  }

  EffectiveSettings settings() override {
    EffectiveSettings settings = read_settings(*api_, compiled_.get(), segment_.backend);
    if (is_accelerated()) settings.delegation = delegation_;
    return settings;
  }

  std::vector<Legs*> legs() override {
    return {device_buffers_ && device_buffers_->has_legs() ? device_buffers_.get() : nullptr};
  }

  void start_profile() override { start_profiler(api_->library, compiled_.get()); }

  KernelProfile finish_profile() override {
    return read_profiler(api_->library, compiled_.get(), segment_.backend.variant);
  }

 private:
  struct Input {
    std::optional<Shape> shape;
    std::optional<Shape> planned_shape;
    Buffer buffer;
  };
  bool is_accelerated() const { return hardware_ != kCpuAccelerator; }

  Status compile(bool keep_reports) {
    options_ =
        make_options(*api_, segment_, count_signatures(*api_, model_.get()) > 1, keep_reports);
    Status status = 0;
    compiled_ = Handle<CompiledModel>::make(api_->LiteRtDestroyCompiledModel, [&](auto out) {
      status = api_->LiteRtCreateCompiledModel(environment_, model_.get(), options_.get(), out);
    });
    return status;
  }

  void compile_for_accelerator() {
    // Kept reports are lost with a model that fails, so it fails again aloud.
    if (compile(true) != 0) check(compile(false), "prepare the model");
    delegation_ = read_delegation(api_->library, compiled_.get(), hardware_);
    if (!delegation_) throw engine_error("this LiteRT does not tell what its accelerator took");
    delegation_->delegate = segment_.backend.name();
    delegation_->causes = refusals_in(read_reports(api_->library, compiled_.get()));
    require_work_taken(*delegation_);
  }

  DeviceBuffers& device_buffers() {
    if (device_buffers_) return *device_buffers_;
    std::vector<const Buffer*> inputs(inputs_.size());
    std::vector<const Buffer*> outputs(outputs_.size());
    for (std::size_t i = 0; i < inputs.size(); ++i)
      inputs[signature_.input_slots[i]] = &inputs_[i].buffer;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      outputs[signature_.output_slots[i]] = sources_[i];
    device_buffers_ = std::make_unique<DeviceBuffers>(*api_, environment_, compiled_.get(),
                                                      signature_.index, inputs, outputs);
    return *device_buffers_;
  }

  std::vector<Layout> output_layouts(bool allocate) const {
    std::vector<Layout> layouts(outputs_.size());
    check(api_->LiteRtGetCompiledModelOutputTensorLayouts(compiled_.get(), signature_.index,
                                                          layouts.size(), layouts.data(), allocate),
          "allocate the model's tensors");
    return layouts;
  }

  // LiteRT keeps one buffer for a tensor, so an output that is an input, or an earlier output, must
  // be given that port's.
  void find_sources() {
    const auto tensor_at = [&](const auto& get, std::size_t slot) {
      void* tensor = nullptr;
      check(get(signature_.handle, slot, &tensor), "find a tensor");
      return tensor;
    };
    std::map<void*, const Buffer*> buffers;
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      buffers[tensor_at(api_->LiteRtGetSignatureInputTensorByIndex, signature_.input_slots[i])] =
          &inputs_[i].buffer;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const auto [entry, is_new] = buffers.emplace(
          tensor_at(api_->LiteRtGetSignatureOutputTensorByIndex, signature_.output_slots[i]),
          &outputs_[i].buffer());
      sources_.push_back(entry->second);
      shares_tensors_ |= !is_new;
    }
    if (shares_tensors_ && is_accelerated())
      throw engine_error(
          "on an accelerator, LiteRT cannot give an output that is an input or is listed twice");
  }

  void find_places() {
    input_buffers_.resize(inputs_.size());
    output_buffers_.resize(outputs_.size());
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      places_[&inputs_[i].buffer].push_back(&input_buffers_[signature_.input_slots[i]]);
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      places_[sources_[i]].push_back(&output_buffers_[signature_.output_slots[i]]);
  }

  void list_buffer(const Buffer& buffer) {
    for (TensorBuffer** place : places_.at(&buffer)) *place = buffer.get();
    device_buffers_.reset();
  }

  void list_buffers() {
    for (const auto& [buffer, places] : places_) list_buffer(*buffer);
  }

  void plan() {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Input& input = inputs_[i];
      if (!input.shape || input.shape == input.planned_shape) continue;
      const Layout layout = layout_of(*input.shape);
      check(api_->LiteRtCompiledModelResizeInputTensorNonStrict(
                compiled_.get(), signature_.index, signature_.input_slots[i],
                layout.dimensions.data(), layout.rank),
            "resize an input");
      input.planned_shape = input.shape;
    }
    const std::vector<Layout> layouts = output_layouts(true);
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      outputs_[i].fit(shape_of(layouts[signature_.output_slots[i]]));
    list_buffers();
    planned_ = true;
  }

  // An output that is first resized during a run goes to other memory than ours, and LiteRT
  // complains of that only in the next run. A twin makes those runs, which may change its state.
  void require_second_run() const {
    if (is_accelerated()) return;
    LiteRtSession twin(*api_, environment_, segment_, bytes_);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Input& input = inputs_[i];
      twin.inputs_[i].shape = input.shape;
      twin.inputs_[i].buffer =
          Buffer(*api_, segment_.inputs[i].type, input.shape.value(), input.buffer.bytes());
    }
    twin.prepare({});
    twin.run();
    twin.run();
  }

  bool grow_outputs() {
    bool grown = false;
    const std::vector<Layout> layouts = output_layouts(false);
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      grown |= outputs_[i].grow(shape_of(layouts[signature_.output_slots[i]]));
    list_buffers();
    return grown;
  }

  Status invoke() {
    if (is_accelerated()) return device_buffers().run();
    return api_->LiteRtRunCompiledModel(compiled_.get(), signature_.index, input_buffers_.size(),
                                        input_buffers_.data(), output_buffers_.size(),
                                        output_buffers_.data());
  }

  const Api* api_;
  Environment* environment_;
  Segment segment_;
  MappedFile bytes_;
  int hardware_ = hardware_of(segment_.backend);
  Handle<Model> model_;
  FoundSignature signature_;
  std::vector<Input> inputs_;
  std::vector<OutputBuffer> outputs_;
  std::vector<const Buffer*> sources_;  // By output.
  bool shares_tensors_ = false;
  // In LiteRT's order.
  std::vector<TensorBuffer*> input_buffers_;
  std::vector<TensorBuffer*> output_buffers_;
  std::vector<Layout> reached_;  // By the latest run's outputs. Empty until one of them is read.
  std::map<const Buffer*, std::vector<TensorBuffer**>> places_;  // In the two lists of buffers.
  Handle<Options> options_;
  Handle<CompiledModel> compiled_;
  std::unique_ptr<DeviceBuffers> device_buffers_;
  std::optional<Delegation> delegation_;
  bool planned_ = false;
};

class LiteRtEngine final : public Engine {
 public:
  LiteRtEngine(BackendSpec spec, const std::string& file)
      : spec_(std::move(spec)),
        api_{SharedLibrary(file)},
        environment_(make_environment(api_, spec_)) {}

  // The library does not know its release.
  EngineIdentity identity() const override {
    const std::string& path = api_.library.path();
    return {distribution_version(path, "ai_edge_litert").value_or("unknown"), path,
            adapter_of(api_, environment_.get(), spec_)};
  }

  std::unique_ptr<Session> load(const Segment& segment) override {
    return std::make_unique<LiteRtSession>(api_, environment_.get(), segment);
  }

  std::unique_ptr<Session> load_cut(const Segment& segment, const nnlap::Model& model) override {
    if (model.format != ModelFormat::kTflite) return Engine::load_cut(segment, model);
    return std::make_unique<LiteRtSession>(api_, environment_.get(), segment,
                                           tflite::cut_in_place(model, segment));
  }

  std::unique_ptr<Decoder> load_decoder(const Segment& segment,
                                        const nnlap::Model& model) override {
    if (model.format != ModelFormat::kTflite) return Engine::load_decoder(segment, model);
    return make_decoder(api_, environment_.get(), segment, model);
  }

 private:
  BackendSpec spec_;
  Api api_;
  Handle<Environment> environment_;
};

}  // namespace

std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file) {
  if (is_interpreter(spec) || (has_interpreter_twin(spec) && classic::has_only_interpreter(file)))
    return classic::open(spec, file);
  require_known_settings(spec);
  return std::make_unique<LiteRtEngine>(spec, file);
}

}  // namespace nnlap::litert
