#include "core/tensor/convert.h"

#include <fmt/ranges.h>

#include <cmath>
#include <limits>

#include "core/tensor/elements.h"

namespace nnlap {
namespace {

template <typename T>
Exact widen(T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<Exact>(value);
  } else {
    return static_cast<double>(value);
  }
}

template <typename T>
bool store(Tensor& tensor, std::int64_t index, Exact value) {
  if constexpr (std::is_integral_v<T>) {
    const Exact most = tensor.view().type == ElementType::kBool ? 1 : std::numeric_limits<T>::max();
    if (!(value >= std::numeric_limits<T>::min() && value <= most)) return false;
    store_element(tensor.bytes(), index, static_cast<T>(value));
    return static_cast<T>(value) == value;
  } else {
    const T rounded(static_cast<double>(value));
    store_element(tensor.bytes(), index, rounded);
    return std::isfinite(widen(rounded)) == std::isfinite(value);
  }
}

}  // namespace

Exact number_at(const TensorView& tensor, std::int64_t index) {
  return visit_element_type(
      tensor.type, [&]<typename T>(T) { return widen(load_element<T>(tensor.bytes, index)); });
}

bool store_number(Tensor& tensor, std::int64_t index, Exact value) {
  return visit_element_type(tensor.view().type,
                            [&]<typename T>(T) { return store<T>(tensor, index, value); });
}

Tensor convert(const TensorView& tensor, ElementType type) {
  Tensor converted(type, tensor.shape);
  for (std::int64_t i = 0, count = tensor.count(); i < count; ++i) {
    if (store_number(converted, i, number_at(tensor, i))) continue;
    throw usage_error("{} at {} is not a value of {}", element_text(tensor, i),
                      format_position(tensor.shape, i), name_of(type));
  }
  return converted;
}

std::string element_text(const TensorView& tensor, std::int64_t index) {
  if (tensor.type == ElementType::kString) return fmt::format("{:?}", tensor.strings().at(index));
  return visit_element_type(tensor.type, [&]<typename T>(T) {
    const T value = load_element<T>(tensor.bytes, index);
    if constexpr (std::is_arithmetic_v<T>) {
      return fmt::to_string(+value);
    } else {
      return fmt::format("{:.5g}", static_cast<double>(value));
    }
  });
}

std::string format_position(const Shape& shape, std::int64_t index) {
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    position[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return fmt::format("[{}]", fmt::join(position, ", "));
}

}  // namespace nnlap
