#include "device/engine/ort/decoder.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/model/onnx/tensor_proto.h"
#include "device/engine/onnx_decoder.h"
#include "device/engine/ort/values.h"

namespace nnlap::ort {
namespace {

// The memory of one cache tensor, with room for the whole context.
class CacheMemory {
 public:
  // In ordinary memory, whose pages cost nothing until a token reaches them.
  CacheMemory(const onnx::CachePort& port, std::int64_t context)
      : host_(port.bytes_with(context)), bytes_(host_.bytes()) {}

  CacheMemory(const Runtime& runtime, Allocator* allocator, const MemoryInfo* place,
              const onnx::CachePort& port, std::int64_t context)
      : place_(place) {
    const Api& api = *runtime.api;
    const Shape shape = port.shape_with(context);
    device_ = api.make(api.ReleaseValue, api.CreateTensorAsOrtValue, allocator, shape.data(),
                       shape.size(), code_of_type(onnx::type_codes(), port.type).value_or(0));
    void* address = nullptr;
    api.check(api.GetTensorMutableData(device_.get(), &address));
    bytes_ = {static_cast<std::byte*>(address), port.bytes_with(context)};
  }

  // On a device, the address may be only a handle.
  std::span<std::byte> bytes() const { return bytes_; }

  Handle<Value> as_tensor(const Values& values, ElementType type, const Shape& shape) const {
    return values.wrap(type, shape, bytes_, place_);
  }

  void clear(const Runtime& runtime, const Values& values, const onnx::CachePort& port,
             std::int64_t context) const {
    if (!device_) {
      std::ranges::fill(bytes_, std::byte{});
      return;
    }
    const Tensor zeros(port.type, port.shape_with(context));
    std::ranges::fill(zeros.bytes(), std::byte{});
    const Handle<Value> source = values.as_tensor(zeros);
    const Value* const from = source.get();
    Value* const to = device_.get();
    runtime.api->check(
        runtime.provider->calls().CopyTensors(runtime.environment, &from, &to, nullptr, 1));
  }

 private:
  AlignedBuffer host_;
  Handle<Value> device_;
  const MemoryInfo* place_ = nullptr;
  std::span<std::byte> bytes_;
};

// Every present is written into memory that is set aside once. Left to the session's arena, a
// tensor that is a little longer at each step would fit in nothing that was freed before.
class OrtDecoder final : public OnnxDecoder {
 public:
  OrtDecoder(LoadedModel model, onnx::DecoderPorts found)
      : OnnxDecoder(std::move(found)),
        model_(std::move(model)),
        api_(model_.runtime().api),
        values_(*api_) {
    for (const onnx::CachePort& port : ports().cache) {
      input_names_.push_back(port.past.c_str());
      output_names_.push_back(port.present.c_str());
    }
    for (const onnx::StepPort& port : ports().step) input_names_.push_back(port.name.c_str());
    output_names_.push_back(ports().logits.name.c_str());
    input_values_.resize(input_names_.size());
    output_values_.resize(output_names_.size());
    step_values_.resize(ports().step.size());
  }

  OrtDecoder(const OrtDecoder&) = delete;
  OrtDecoder& operator=(const OrtDecoder&) = delete;
  ~OrtDecoder() override {
    const auto turn = model_.runtime().take_turn();
    logits_ = {};
    cache_.clear();
    allocator_ = {};
    model_.close();
  }

 private:
  // A tensor that grows in place has only the first side. Any other is read from one side and
  // written to the other, by turns.
  struct CacheTensor {
    const onnx::CachePort* port;
    std::vector<CacheMemory> sides;
    Shape shape;
    Handle<Value> past;
    Handle<Value> present;

    bool is_in_place() const { return sides.size() == 1; }
  };

  void prepare_engine() override {
    model_.prepare();
    const Runtime& runtime = model_.runtime();
    const auto turn = runtime.take_turn();
    const MemoryInfo* const place = find_device_memory();
    if (place != nullptr) {
      const ProviderApi& calls = runtime.provider->calls();
      allocator_ =
          api_->make(calls.ReleaseAllocator, calls.CreateAllocator, model_.session(), place);
    }
    for (const onnx::CachePort& port : ports().cache) {
      CacheTensor& tensor = cache_.emplace_back(CacheTensor{&port, {}, port.shape});
      for (int sides = ports().can_grow_in_place && port.axis ? 1 : 2; sides > 0; --sides) {
        tensor.sides.push_back(place != nullptr
                                   ? CacheMemory(runtime, allocator_.get(), place, port, context())
                                   : CacheMemory(port, context()));
      }
      if (!tensor.is_in_place()) continue;
      tensor.sides.front().clear(runtime, values_, port, context());
      tensor.past = tensor.sides.front().as_tensor(values_, port.type, port.shape_with(context()));
    }
    start_from(0);
  }

  // Where an accelerator reads and writes the cache; null for the CPU. Refuses one that would copy
  // the cache from ordinary memory and back at each step.
  const MemoryInfo* find_device_memory() const {
    const Provider* const provider = model_.runtime().provider;
    if (provider == nullptr || !provider->adapter()) return nullptr;
    const MemoryInfo* place = nullptr;
    for (const onnx::CachePort& port : ports().cache) {
      place = provider->has_device() ? place_of_input(port.past) : nullptr;
      if (place != nullptr) continue;
      throw engine_error("{} would copy '{}' to its device and back for every token",
                         model_.segment().backend.name(), port.past)
          .with_hint(
              "the cache stays on a device only with a provider that is a plug-in, and "
              "that runs the model's attention; or use -b ort");
    }
    return place;
  }

  // Null if that is ordinary memory.
  const MemoryInfo* place_of_input(const std::string& name) const {
    const ProviderApi& calls = model_.runtime().provider->calls();
    std::size_t count = 0;
    api_->check(api_->SessionGetInputCount(model_.session(), &count));
    std::vector<const MemoryInfo*> places(count);
    api_->check(calls.SessionGetMemoryInfoForInputs(model_.session(), places.data(), count));
    void* allocator = nullptr;
    api_->check(api_->GetAllocatorWithDefaultOptions(&allocator));
    for (std::size_t i = 0; i < count; ++i) {
      char* text = nullptr;
      api_->check(api_->SessionGetInputName(model_.session(), i, allocator, &text));
      const bool matches = name == text;
      api_->check(api_->AllocatorFree(allocator, text));
      if (!matches || places[i] == nullptr) continue;
      int device_kind = 0;
      calls.MemoryInfoGetDeviceType(places[i], &device_kind);
      return device_kind == 0 ? nullptr : places[i];
    }
    return nullptr;
  }

  // Makes the pasts of the tensors that change sides.
  void start_from(std::int64_t length) {
    for (CacheTensor& tensor : cache_) {
      if (tensor.is_in_place()) continue;
      const onnx::CachePort& port = *tensor.port;
      const CacheMemory& side = tensor.sides[past_side_];
      if (!port.axis) side.clear(model_.runtime(), values_, port, context());
      tensor.past = side.as_tensor(values_, port.type, port.shape_with(length));
    }
  }

  TensorView call(std::span<const StepInput> inputs, std::int64_t total) override {
    const auto turn = model_.runtime().take_turn();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      step_values_[i] = values_.wrap(inputs[i].type, inputs[i].shape, inputs[i].memory.bytes());
      input_values_[cache_.size() + i] = step_values_[i].get();
    }
    for (std::size_t i = 0; i < cache_.size(); ++i) {
      CacheTensor& tensor = cache_[i];
      input_values_[i] = output_values_[i] = tensor.past.get();
      if (tensor.is_in_place()) continue;
      if (const auto axis = tensor.port->axis) tensor.shape[*axis] = total;
      tensor.present =
          tensor.sides[1 - past_side_].as_tensor(values_, tensor.port->type, tensor.shape);
      output_values_[i] = tensor.present.get();
    }

    logits_ = {};  // Its memory goes back to the arena, which hands it out again.
    output_values_.back() = nullptr;
    api_->check(api_->Run(model_.session(), nullptr, input_names_.data(), input_values_.data(),
                          input_values_.size(), output_names_.data(), output_names_.size(),
                          output_values_.data()));
    logits_ = {output_values_.back(), api_->ReleaseValue};

    past_side_ = 1 - past_side_;
    for (CacheTensor& tensor : cache_) {
      if (!tensor.is_in_place()) tensor.past = std::move(tensor.present);
    }
    std::optional<Tensor> no_copy;
    return values_.read(logits_.get(), ports().logits.type, no_copy);
  }

  bool can_cut() const override { return ports().can_grow_in_place || !allocator_; }

  // In place, the mask alone says how many tokens count.
  void cut(std::int64_t length) override {
    const auto turn = model_.runtime().take_turn();
    for (const CacheTensor& tensor : cache_) {
      if (!tensor.is_in_place())
        keep_first_tokens(*tensor.port, tensor.sides[past_side_].bytes().data(), held(), length);
    }
    start_from(length);
  }

  EffectiveSettings engine_settings() override {
    EffectiveSettings settings = model_.settings();
    std::int64_t set_aside = 0;
    for (const CacheTensor& tensor : cache_)
      set_aside += std::ssize(tensor.sides) * std::ssize(tensor.sides.front().bytes());
    const bool is_in_place = ports().can_grow_in_place;
    settings.decoder = {.cache_bytes =
                            is_in_place || allocator_ ? set_aside : most_bytes_of_two_caches()};
    settings.details["cache"] = is_in_place ? "in place" : "rewritten by each step";
    return settings;
  }

  LoadedModel model_;
  const Api* api_;
  Values values_;
  Handle<Allocator> allocator_;  // Of an accelerator's memory.
  std::vector<CacheTensor> cache_;
  std::size_t past_side_ = 0;
  std::vector<Handle<Value>> step_values_;
  Handle<Value> logits_;
  // The arrays that Run takes, with the cache first.
  std::vector<const char*> input_names_;
  std::vector<const char*> output_names_;
  std::vector<Value*> input_values_;
  std::vector<Value*> output_values_;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(LoadedModel model, onnx::DecoderPorts ports) {
  return std::make_unique<OrtDecoder>(std::move(model), std::move(ports));
}

}  // namespace nnlap::ort
