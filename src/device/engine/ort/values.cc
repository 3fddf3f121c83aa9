#include "device/engine/ort/values.h"

#include <algorithm>
#include <vector>

#include "core/base/error.h"
#include "core/model/onnx/tensor_proto.h"
#include "core/tensor/stack.h"

namespace nnlap::ort {
namespace {

// As ONNX Runtime numbers the kinds of value.
constexpr int kNothing = 0;
constexpr int kTensorValue = 1;
constexpr int kSequenceValue = 2;

int code_of(ElementType type) { return code_of_type(onnx::type_codes(), type).value_or(0); }

}  // namespace

Values::Values(const Api& api)
    : api_(&api), memory_(api.make(api.ReleaseMemoryInfo, api.CreateCpuMemoryInfo, 0, 0)) {
  api.check(api.GetAllocatorWithDefaultOptions(&allocator_));
}

Handle<Value> Values::wrap(ElementType type, const Shape& shape, std::span<std::byte> memory,
                           const MemoryInfo* place) const {
  return api_->make(api_->ReleaseValue, api_->CreateTensorWithDataAsOrtValue,
                    place != nullptr ? place : memory_.get(), memory.data(), memory.size(),
                    shape.data(), shape.size(), code_of(type));
}

Handle<Value> Values::as_tensor(const Tensor& tensor) const {
  const TensorView& view = tensor.view();
  return view.type == ElementType::kString ? copy_strings(view.shape, view.strings())
                                           : wrap(view.type, view.shape, tensor.bytes());
}

Handle<Value> Values::as_sequence(const Tensor& tensor) const {
  const TensorView& view = tensor.view();
  if (view.shape.empty() || view.shape.front() == 0) {
    throw usage_error("ONNX Runtime's C API takes no sequence without a tensor in it")
        .with_hint("the first axis counts a sequence's tensors; make it 1 or more");
  }
  const std::size_t count = view.shape.front();
  const Shape shape(view.shape.begin() + 1, view.shape.end());
  const bool is_text = view.type == ElementType::kString;
  const auto strings = is_text ? view.strings() : std::vector<std::string_view>();
  const std::size_t step = (is_text ? strings.size() : view.bytes.size()) / count;
  std::vector<Handle<Value>> slices;
  std::vector<const Value*> pointers;
  for (std::size_t i = 0; i < count; ++i) {
    slices.push_back(is_text ? copy_strings(shape, std::span(strings).subspan(i * step, step))
                             : wrap(view.type, shape, tensor.bytes().subspan(i * step, step)));
    pointers.push_back(slices.back().get());
  }
  return api_->make(api_->ReleaseValue, api_->CreateValue, pointers.data(), count, kSequenceValue);
}

TensorView Values::read(Value* value, ElementType declared, std::optional<Tensor>& copy) const {
  switch (kind_of_value(value)) {
    case kNothing:
      return {.type = declared, .shape = {0}};
    case kTensorValue:
      return read_tensor(value, copy);
    case kSequenceValue:
      return read_sequence(value, declared, copy);
    default:
      return {.shape = {0}};
  }
}

bool Values::is_tensor(const Value* value) const { return kind_of_value(value) == kTensorValue; }

Handle<Value> Values::copy_strings(const Shape& shape,
                                   std::span<const std::string_view> strings) const {
  auto value = api_->make(api_->ReleaseValue, api_->CreateTensorAsOrtValue, allocator_,
                          shape.data(), shape.size(), code_of(ElementType::kString));
  const std::vector<std::string> terminated(strings.begin(), strings.end());
  std::vector<const char*> pointers(terminated.size());
  std::ranges::transform(terminated, pointers.begin(), &std::string::c_str);
  api_->check(api_->FillStringTensor(value.get(), pointers.data(), pointers.size()));
  return value;
}

Tensor Values::read_strings(const Value* value, const Shape& shape) const {
  std::size_t size = 0;
  api_->check(api_->GetStringTensorDataLength(value, &size));
  std::string text(size, '\0');
  const std::size_t count = element_count(shape);
  std::vector<std::size_t> starts(count + 1, size);
  api_->check(api_->GetStringTensorContent(value, text.data(), size, starts.data(), count));
  std::vector<std::string_view> strings(count);
  for (std::size_t i = 0; i < count; ++i) {
    strings[i] = std::string_view(text).substr(starts[i], starts[i + 1] - starts[i]);
  }
  return Tensor::of_strings(shape, strings);
}

TensorView Values::read_tensor(Value* value, std::optional<Tensor>& copy) const {
  const auto [code, shape] = type_and_shape(*api_, value);
  const ElementType type = type_of_code(onnx::type_codes(), code);
  if (type == ElementType::kString) return copy.emplace(read_strings(value, shape)).view();
  void* data = nullptr;
  api_->check(api_->GetTensorMutableData(value, &data));
  return {type, shape, {static_cast<const std::byte*>(data), byte_size(type, shape)}};
}

TensorView Values::read_sequence(const Value* value, ElementType declared,
                                 std::optional<Tensor>& copy) const {
  std::size_t count = 0;
  api_->check(api_->GetValueCount(value, &count));
  if (count == 0) return {.type = declared, .shape = {0}};
  std::vector<Tensor> tensors;
  for (std::size_t i = 0; i < count; ++i) {
    const auto element =
        api_->make(api_->ReleaseValue, api_->GetValue, value, static_cast<int>(i), allocator_);
    if (!is_tensor(element.get())) return {.shape = {0}};
    tensors.emplace_back(read_tensor(element.get(), copy));
  }
  return copy.emplace(stack(tensors)).view();
}

int Values::kind_of_value(const Value* value) const {
  int present = 0;
  if (value != nullptr) api_->check(api_->HasValue(value, &present));
  int kind = kNothing;
  if (present != 0) api_->check(api_->GetValueType(value, &kind));
  return kind;
}

}  // namespace nnlap::ort
