#include "host/inputs/conform.h"

#include <algorithm>
#include <functional>

#include "core/base/error.h"
#include "core/tensor/convert.h"

namespace nnlap {
namespace {

using enum ElementType;

bool is_convertible(ElementType from, ElementType to) {
  if (from == kF64 || from == kI64) return to != kString;  // Python's own numbers.
  if (from == kF32) return to == kF16 || to == kBF16;      // NumPy has no bf16.
  if (from == kI32) return to == kI64;                     // Python's own, on Windows.
  return from == kU8 && to == kBool;                       // ONE's HDF5 files.
}

Shape conformed_shape(const TensorView& tensor, const TensorSpec& input) {
  if (!input.shape || allows(input, tensor.shape)) return tensor.shape;
  const Shape& wanted = *input.shape;
  // Frameworks disagree on whether a lone number has rank 0 or 1.
  if (is_fixed(wanted) && element_count(wanted) == 1 && tensor.count() == 1) return wanted;

  Shape batched = tensor.shape;
  batched.insert(batched.begin(), 1);
  std::string hint;
  if (allows(input, batched)) {
    hint = "it lacks the batch dimension; in NumPy, save array[None]";
  } else if (std::ranges::is_permutation(wanted, tensor.shape)) {
    hint = "the axes are in another order; transpose it";
  }
  throw usage_error("it needs shape {}, but got {}", allowed_shapes(input),
                    format_shape(tensor.shape))
      .with_hint(hint);
}

}  // namespace

bool allows(const TensorSpec& spec, const Shape& shape) {
  if (spec.bound && !std::ranges::equal(shape, *spec.bound, std::less_equal())) return false;
  return !spec.shape || std::ranges::equal(*spec.shape, shape, [](auto wanted, auto size) {
    return wanted == kFreeDimension || wanted == size;
  });
}

std::string allowed_shapes(const TensorSpec& spec) {
  return spec.shape_text() + (spec.bound ? ", up to " + format_shape(*spec.bound) : "");
}

HeldTensor conform(const HeldTensor& tensor, const TensorSpec& input, std::string_view label,
                   Notices& notices) {
  HeldTensor shaped = tensor.reinterpreted(tensor->type, conformed_shape(tensor.view(), input));
  const ElementType from = tensor->type;
  if (from == input.type || input.type == kOther) return shaped;
  if (!is_convertible(from, input.type) || kind_of(input.type) == ElementKind::kOpaque) {
    const auto& quantization = input.quantization;
    throw usage_error("it needs type {}, but got {}", name_of(input.type), name_of(from))
        .with_hint(quantization && is_float(from)
                       ? fmt::format("quantise it: round(value / {:g}) + {}", quantization->scale,
                                     quantization->zero_point)
                       : "");
  }
  HeldTensor converted(
      in_context(fmt::format("it needs type {}, but got {}", name_of(input.type), name_of(from)),
                 [&] { return convert(shaped.view(), input.type); }));
  notices.note(
      fmt::format("{} was converted from {} to {}", label, name_of(from), name_of(input.type)));
  return converted;
}

}  // namespace nnlap
