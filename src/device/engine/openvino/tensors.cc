#if __has_include(<openvino/c/openvino.h>)

#include "device/engine/openvino/tensors.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"

namespace nnlap::openvino {
namespace {

using enum ElementType;
constexpr auto kTypes = std::to_array<TypeCode>({
    {kBool, BOOLEAN},
    {kBF16, BF16},
    {kF16, F16},
    {kF32, F32},
    {kF64, F64},
    {kI8, I8},
    {kI16, I16},
    {kI32, I32},
    {kI64, I64},
    {kU8, U8},
    {kU16, U16},
    {kU32, U32},
    {kU64, U64},
});

// OpenVINO only reads the dimensions.
ov_shape_t borrow(const Shape& shape) {
  return {std::ssize(shape), const_cast<std::int64_t*>(shape.data())};
}

}  // namespace

Handle<ov_tensor_t> wrap(const Api& api, ElementType type, const Shape& shape,
                         std::span<std::byte> memory) {
  return api.make(api.ov_tensor_free, api.ov_tensor_create_from_host_ptr,
                  static_cast<ov_element_type_e>(*code_of_type(kTypes, type)), borrow(shape),
                  memory.data());
}

Handle<ov_tensor_t> wrap(const Api& api, const Tensor& tensor) {
  const TensorView& view = tensor.view();
  if (view.type != kString) return wrap(api, view.type, view.shape, tensor.bytes());
  const auto views = view.strings();
  const std::vector<std::string> terminated(views.begin(), views.end());
  std::vector<const char*> pointers(terminated.size());
  std::ranges::transform(terminated, pointers.begin(), &std::string::c_str);
  return api.make(api.ov_tensor_free, api.ov_tensor_create_from_string_array, pointers.data(),
                  pointers.size(), borrow(view.shape));
}

Handle<ov_tensor_t> output_at(const Api& api, const ov_infer_request_t* request, std::size_t slot) {
  return api.make(api.ov_tensor_free, api.ov_infer_request_get_output_tensor_by_index, request,
                  slot);
}

void set_shape(const Api& api, ov_tensor_t* tensor, const Shape& shape) {
  api.check(api.ov_tensor_set_shape(tensor, borrow(shape)));
}

TensorView view_of(const Api& api, const ov_tensor_t* tensor, const TensorSpec& declared) {
  ov_element_type_e code{};
  api.check(api.ov_tensor_get_element_type(tensor, &code));
  const ElementType type = type_of_code(kTypes, code);
  if (type == kOther) {
    throw engine_error("OpenVINO's C API cannot hand over output '{}', of type {}", declared.name,
                       name_of(declared.type));
  }
  ov_shape_t dimensions{};
  // The C API has no way to give a scalar's shape, and refuses.
  if (const auto status = api.ov_tensor_get_shape(tensor, &dimensions); status != INVALID_C_PARAM)
    api.check(status);
  const Shape shape(dimensions.dims, dimensions.dims + dimensions.rank);
  api.ov_shape_free(&dimensions);

  void* data = nullptr;
  api.check(api.ov_tensor_data(tensor, &data));
  return {type, shape, {static_cast<const std::byte*>(data), byte_size(type, shape)}};
}

}  // namespace nnlap::openvino

#endif
