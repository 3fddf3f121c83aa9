#if __has_include(<openvino/c/openvino.h>)

#include "device/engine/openvino/decoder.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "device/engine/onnx_decoder.h"
#include "device/engine/openvino/tensors.h"
#include "device/engine/port_order.h"

namespace nnlap::openvino {
namespace {

constexpr const char* kCachePrecision = "KV_CACHE_PRECISION";
constexpr const char* kActivationGroup = "DYNAMIC_QUANTIZATION_GROUP_SIZE";

// The C API cannot turn pasts and presents into variables. So two requests take turns, and the
// outputs of each are the very tensors that the other has as inputs. A model that has variables
// already needs only the first.
class OpenVinoDecoder final : public OnnxDecoder {
 public:
  OpenVinoDecoder(LoadedModel model, onnx::DecoderPorts found)
      : OnnxDecoder(std::move(found)), model_(std::move(model)), api_(&model_.api()) {
    const BackendSpec& backend = model_.segment().backend;
    if (backend.variant != "cpu" && !is_stateful()) {
      throw engine_error("{} would copy the cache to its device and back for every token",
                         backend.name())
          .with_hint(
              "give a stateful IR, as `optimum-cli export openvino` writes; or use -b "
              "openvino:cpu");
    }
    std::vector<TensorSpec> inputs;
    std::vector<TensorSpec> outputs;
    for (const onnx::CachePort& port : ports().cache) {
      inputs.push_back({port.past});
      outputs.push_back({port.present});
    }
    for (const onnx::StepPort& port : ports().step) inputs.push_back({port.name});
    outputs.push_back(ports().logits);
    input_slots_ = find_slots(inputs, model_.segment().inputs, model_.input_names());
    output_slots_ = find_slots(outputs, model_.segment().outputs, model_.output_names());
  }

 private:
  struct Turn {
    Handle<ov_infer_request_t> request;
    bool reads_other = false;  // Its pasts are the other request's presents.
  };

  // OpenVINO's position for each of the `wanted` among the model's ports.
  static std::vector<std::size_t> find_slots(std::span<const TensorSpec> wanted,
                                             std::span<const TensorSpec> all,
                                             std::span<const std::string> theirs) {
    const std::vector<std::size_t> slots_of_all = match_ports(all, theirs);
    std::vector<std::size_t> slots;
    for (const TensorSpec& port : wanted)
      slots.push_back(
          slots_of_all.at(std::ranges::find(all, port.name, &TensorSpec::name) - all.begin()));
    return slots;
  }

  bool is_stateful() const { return ports().cache.empty(); }

  // Left alone, OpenVINO rounds the cache to 8 bits, and so the activations that meet quantised
  // weights. It is held to the backend's precision, as in all else.
  void prepare_engine() override {
    const BackendSpec& backend = model_.segment().backend;
    Properties exact;
    if (is_on_cpu_or_gpu()) {
      const std::string precision(name_of(backend.precision.value_or(ElementType::kF32)));
      exact = {{kCachePrecision, precision}, {kActivationGroup, "0"}};
    }
    model_.compile(std::move(exact));
    turns_[0].request = model_.make_request();
    if (is_stateful()) return;
    turns_[1].request = model_.make_request();
    for (const onnx::CachePort& port : ports().cache)
      std::ranges::fill(empty_cache_.emplace_back(port.type, port.shape_with(0)).bytes(),
                        std::byte{});
    cut(0);
  }

  bool is_on_cpu_or_gpu() const {
    const std::string& variant = model_.segment().backend.variant;
    return variant == "cpu" || variant.starts_with("gpu");
  }

  void set_input(const Turn& turn, std::size_t index, const Handle<ov_tensor_t>& tensor) const {
    api_->check(api_->ov_infer_request_set_input_tensor_by_index(
        turn.request.get(), input_slots_[index], tensor.get()));
  }

  TensorView call(std::span<const StepInput> inputs, std::int64_t /*total*/) override {
    const std::size_t pasts = ports().cache.size();
    const Turn& turn = turns_.at(next_);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      set_input(turn, pasts + i,
                wrap(*api_, inputs[i].type, inputs[i].shape, inputs[i].memory.bytes()));
    model_.infer_with_errors(turn.request.get());
    if (!is_stateful()) pass_on();
    return view_of(*api_, output_at(*api_, turn.request.get(), output_slots_.back()).get(),
                   ports().logits);
  }

  // An output is one tensor for as long as its request lives, whatever its shape and address. So
  // two requests are linked only once, until the cache is emptied.
  void pass_on() {
    next_ = 1 - next_;
    Turn& turn = turns_.at(next_);
    if (std::exchange(turn.reads_other, true)) return;
    for (std::size_t i = 0; i < ports().cache.size(); ++i) set_input(turn, i, latest_present(i));
  }

  // Variables are out of the C API's reach. A new request has empty ones.
  bool can_cut() const override { return !is_stateful(); }

  void cut(std::int64_t length) override {
    Turn& turn = turns_.at(next_);
    if (is_stateful()) {
      turn.request = {};
      turn.request = model_.make_request();
      return;
    }
    check_presents();
    for (std::size_t i = 0; i < ports().cache.size(); ++i) {
      if (length > 0) {
        shorten_present(i, length);
      } else {
        set_input(turn, i, wrap(*api_, empty_cache_[i]));
      }
    }
    turn.reads_other = length > 0;
  }

  // OpenVINO takes a present of any length, such as one that has only the new tokens.
  void check_presents() const {
    for (std::size_t i = 0; held() > 0 && i < ports().cache.size(); ++i) {
      const onnx::CachePort& port = ports().cache[i];
      const TensorView found = view_of(*api_, latest_present(i).get(), {port.present, port.type});
      if (found.type == port.type && found.shape == port.shape_with(held())) continue;
      throw engine_error("the model's '{}' is {} after {} tokens, where {} was due", port.present,
                         format_shape(found.shape), held(), format_shape(port.shape_with(held())));
    }
  }

  // Where it is, since a third copy of the cache would count in the peak of memory.
  void shorten_present(std::size_t index, std::int64_t length) const {
    const onnx::CachePort& port = ports().cache[index];
    const Handle<ov_tensor_t> tensor = latest_present(index);
    const TensorView before = view_of(*api_, tensor.get(), {port.present, port.type});
    // The memory is the request's, and not constant.
    keep_first_tokens(port, const_cast<std::byte*>(before.bytes.data()), held(), length);
    set_shape(*api_, tensor.get(), port.shape_with(length));
    if (view_of(*api_, tensor.get(), {}).bytes.data() != before.bytes.data())
      throw engine_error("OpenVINO moved '{}' when it was shortened", port.present);
  }

  Handle<ov_tensor_t> latest_present(std::size_t index) const {
    return output_at(*api_, turns_.at(1 - next_).request.get(), output_slots_[index]);
  }

  EffectiveSettings engine_settings() override {
    check_presents();
    EffectiveSettings settings = model_.settings();
    if (is_on_cpu_or_gpu()) settings.details[kActivationGroup] = model_.property(kActivationGroup);
    if (is_stateful()) {
      if (is_on_cpu_or_gpu()) settings.details[kCachePrecision] = model_.property(kCachePrecision);
      settings.details["cache"] = "in the model's variables";
    } else {
      settings.decoder = {.cache_bytes = most_bytes_of_two_caches()};
      settings.details["cache"] = "rewritten by each step";
    }
    return settings;
  }

  LoadedModel model_;
  const Api* api_;
  std::vector<std::size_t> input_slots_;  // The cache first.
  std::vector<std::size_t> output_slots_;
  std::vector<Tensor> empty_cache_;
  std::array<Turn, 2> turns_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(LoadedModel model, onnx::DecoderPorts ports) {
  return std::make_unique<OpenVinoDecoder>(std::move(model), std::move(ports));
}

}  // namespace nnlap::openvino

#endif
