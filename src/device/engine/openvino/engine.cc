#include "device/engine/openvino/engine.h"

#include "core/base/error.h"

#if __has_include(<openvino/c/openvino.h>)

#include <algorithm>
#include <unordered_set>

#include "core/base/text.h"
#include "device/engine/openvino/api.h"
#include "device/engine/openvino/counters.h"
#include "device/engine/openvino/decoder.h"
#include "device/engine/openvino/loaded_model.h"
#include "device/engine/openvino/tensors.h"
#include "device/engine/port_order.h"

namespace nnlap::openvino {
namespace {

// Remembers the sets of input shapes that have run, by their hashes. All the work falls where a
// shape is set, which is not timed.
class ShapesSeen {
 public:
  explicit ShapesSeen(std::size_t inputs) : hashes_(inputs) {}

  void set(std::size_t input, const Shape& shape) {
    constexpr std::size_t kMostRemembered = 1U << 16U;
    if (has_run_ && seen_.size() < kMostRemembered) seen_.insert(all_);
    const std::size_t hash =
        std::hash<std::string>()(fmt::format("{} {}", input, format_shape(shape)));
    all_ += hash - std::exchange(hashes_[input], hash);
    has_run_ = seen_.contains(all_);
  }

  // Whether no run has had these shapes before.
  bool note_run() { return !std::exchange(has_run_, true); }

 private:
  std::vector<std::size_t> hashes_;
  std::size_t all_ = 0;  // Their sum.
  std::unordered_set<std::size_t> seen_;
  bool has_run_ = false;
};

class OpenVinoSession final : public Session {
 public:
  explicit OpenVinoSession(LoadedModel model)
      : model_(std::move(model)),
        api_(&model_.api()),
        inputs_(segment().inputs.size()),
        shapes_seen_(inputs_.size()),
        input_slots_(match_ports(segment().inputs, model_.input_names())),
        output_slots_(match_ports(segment().outputs, model_.output_names())) {}

  void prepare(const InputShapes& shapes) override {
    if (!segment().shapes_change) reshape(shapes);
    model_.compile();
    request_ = model_.make_request();
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    std::optional<Tensor>& held = inputs_[index];
    if (!held || held->view().shape != tensor.shape) shapes_seen_.set(index, tensor.shape);
    if (held && !held->assign(tensor) && tensor.type != ElementType::kString) return;
    if (!held) held.emplace(tensor);
    api_->check(api_->ov_infer_request_set_input_tensor_by_index(
        request_.get(), input_slots_[index], wrap(*api_, *held).get()));
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    const TensorSpec& spec = segment().inputs[index];
    api_->check(api_->ov_infer_request_set_input_tensor_by_index(
        request_.get(), input_slots_[index], wrap(*api_, spec.type, *spec.shape, memory).get()));
    return true;
  }

  // Binding fails where OpenVINO sees another shape or type for the output than the spec has.
  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    const TensorSpec& spec = segment().outputs[index];
    return api_->ov_infer_request_set_output_tensor_by_index(
               request_.get(), output_slots_[index],
               wrap(*api_, spec.type, *spec.shape, memory).get()) == OK;
  }

  // A change of threads would show in a small model's time, so only the first run of each set of
  // shapes pays for one.
  void run() override {
    ++runs_;
    if (shapes_seen_.note_run()) {
      model_.infer_with_errors(request_.get());
    } else {
      api_->check(api_->ov_infer_request_infer(request_.get()));
    }
  }

  TensorView output(std::size_t index) override {
    return view_of(*api_, output_at(*api_, request_.get(), output_slots_[index]).get(),
                   segment().outputs[index]);
  }

  EffectiveSettings settings() override { return model_.settings(); }

  void start_profile() override { after_warmup_ = read_counters(*api_, request_.get(), runs_); }

  KernelProfile finish_profile() override {
    return profile_between(after_warmup_, read_counters(*api_, request_.get(), runs_));
  }

 private:
  const Segment& segment() const { return model_.segment(); }

  void reshape(const InputShapes& shapes) {
    std::vector<std::size_t> slots;
    std::vector<ov_partial_shape_t> wanted;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      const auto& shape = shapes[i];
      if (!shape || shape->empty() || segment().inputs[i].has_fixed_shape()) continue;
      if (element_count(*shape) == 0) continue;  // The C API cannot fix a size at 0.
      slots.push_back(input_slots_[i]);
      api_->check(api_->ov_partial_shape_create_static(std::ssize(*shape), shape->data(),
                                                       &wanted.emplace_back()));
    }
    if (slots.empty()) return;
    const ov_status_e status = api_->ov_model_reshape_by_port_indexes(
        model_.uncompiled(), slots.data(), wanted.data(), slots.size());
    for (ov_partial_shape_t& shape : wanted) api_->ov_partial_shape_free(&shape);
    api_->check(status);
  }

  LoadedModel model_;
  const Api* api_;
  std::vector<std::optional<Tensor>> inputs_;
  ShapesSeen shapes_seen_;
  std::vector<std::size_t> input_slots_;  // OpenVINO's position for each of our ports.
  std::vector<std::size_t> output_slots_;
  std::int64_t runs_ = 0;
  Counters after_warmup_;
  Handle<ov_infer_request_t> request_;
};

class OpenVinoEngine final : public Engine {
 public:
  OpenVinoEngine(BackendSpec spec, const std::string& file)
      : spec_(std::move(spec)),
        api_{SharedLibrary(file)},
        core_(api_.make(api_.ov_core_free, api_.ov_core_create)) {
    if (is_virtual(spec_)) {
      if (spec_.precision.value_or(ElementType::kF32) != ElementType::kF32 ||
          spec_.settings.contains(kPrecision) || spec_.settings.contains("EXECUTION_MODE_HINT")) {
        throw engine_error(
            "{} does not tell the precision that it ends up with, so it keeps the model's own",
            spec_.name())
            .with_hint("name the device itself, as in openvino:gpu");
      }
      for (const auto& [key, value] : cpu_properties(spec_))
        api_.check(api_.ov_core_set_property(core_.get(), "CPU", key.c_str(), value.c_str()));
    } else if (spec_.variant != "cpu") {
      find_adapter(uppercase(spec_.variant));
    }
  }

  std::vector<std::string> variants() const override {
    ov_available_devices_t devices{};
    api_.check(api_.ov_core_get_available_devices(core_.get(), &devices));
    std::vector<std::string> names(devices.size);
    std::ranges::transform(std::span(devices.devices, devices.size), names.begin(), lowercase);
    api_.ov_available_devices_free(&devices);
    return names;
  }

  EngineIdentity identity() const override {
    ov_version_t version{};
    api_.check(api_.ov_get_openvino_version(&version));
    const std::string build = version.buildNumber;  // The release, then a dash and its commit.
    api_.ov_version_free(&version);
    return {build.substr(0, build.find('-')), api_.library.path(), adapter_};
  }

  std::unique_ptr<Session> load(const Segment& segment) override {
    return std::make_unique<OpenVinoSession>(load_file(segment));
  }

  std::unique_ptr<Decoder> load_decoder(const Segment& segment, const Model& model) override {
    onnx::DecoderPorts ports = onnx::find_decoder_ports(model);
    return make_decoder(load_file(segment), std::move(ports));
  }

 private:
  LoadedModel load_file(const Segment& segment) {
    const auto find_adapters = [this](std::string_view devices) {
      for (const std::string_view device : tokens(devices, " ,()")) {
        if (device != "CPU") find_adapter(std::string(device));
      }
    };
    return {api_, core_.get(), segment, find_adapters};
  }

  void find_adapter(const std::string& device) {
    char* name = nullptr;
    if (api_.ov_core_get_property(core_.get(), device.c_str(), "FULL_DEVICE_NAME", &name) != OK) {
      throw usage_error("openvino has no variant named '{}'", spec_.variant)
          .with_hint(fmt::format("here it has {}, auto and hetero", join(variants())));
    }
    adapter_ = {api_.take(name)};
  }

  BackendSpec spec_;
  Api api_;
  Handle<ov_core_t> core_;
  std::optional<Adapter> adapter_;
};

}  // namespace

std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file) {
  return std::make_unique<OpenVinoEngine>(spec, file);
}

}  // namespace nnlap::openvino

#else

std::unique_ptr<nnlap::Engine> nnlap::openvino::open(const BackendSpec& /*spec*/,
                                                     const std::string& /*file*/) {
  throw engine_error("this nnlap was built without OpenVINO's header")
      .with_hint("`pip install openvino`, then build nnlap again");
}

#endif
