#include "host/inputs/generate.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/tensor/elements.h"
#include "host/inputs/random.h"

namespace nnlap {
namespace {

using Kind = InputRole::Kind;

constexpr std::int64_t kSampleRate = 16'000;
constexpr double kLeastFloat = 0x1p-12;

template <typename Next>
Tensor filled(ElementType type, const Shape& shape, Next next) {
  Tensor tensor(type, shape);
  visit_element_type(type, [&]<typename T>(T) {
    const auto bytes = tensor.bytes();
    for (std::int64_t i = 0, count = element_count(shape); i < count; ++i) {
      if constexpr (std::is_arithmetic_v<T>) {
        store_element(bytes, i, static_cast<T>(next(i)));
      } else {
        store_element(bytes, i, T(static_cast<double>(next(i))));
      }
    }
  });
  return tensor;
}

Tensor constant(ElementType type, const Shape& shape, std::int64_t value) {
  return filled(type, shape, [&](std::int64_t) { return value; });
}

// The number of indices that both the table and the type have.
std::int64_t index_count(const InputRole& role, ElementType type) {
  const double type_count = is_float(type) ? 1 / epsilon_of(type)
                                           : std::ldexp(1, static_cast<int>(8 * size_of(type)) - 1);
  const std::int64_t table =
      role.table_sizes.empty() ? std::numeric_limits<std::int32_t>::max() : role.table_sizes[0];
  return static_cast<std::int64_t>(std::min(static_cast<double>(table), type_count));
}

Tensor random_words(const Shape& shape, Random& random) {
  constexpr int kLetters = 26;
  std::vector<std::string> words(element_count(shape), std::string(6, ' '));
  for (std::string& word : words) {
    std::ranges::generate(word, [&] { return static_cast<char>('a' + (random() % kLetters)); });
  }
  return Tensor::of_strings(shape, std::vector<std::string_view>(words.begin(), words.end()));
}

}  // namespace

Tensor generate(const InputRole& role, ElementType type, const Shape& shape, const Draw& draw) {
  Random random({draw.seed, draw.input, draw.sample});
  if (type == ElementType::kString) return random_words(shape, random);
  if (type == ElementType::kBool) return constant(type, shape, 1);
  const std::int64_t indices = index_count(role, type);
  switch (role.kind) {
    case Kind::kData:
      break;
    case Kind::kIndex:
      return filled(type, shape, [&](std::int64_t) { return random() % indices; });
    case Kind::kPosition:
      return filled(type, shape, [&](std::int64_t i) {
        return std::min(draw.first_position + (shape.empty() ? 0 : i % shape.back()), indices - 1);
      });
    case Kind::kTokenType:
      return constant(type, shape, 0);
    case Kind::kSampleRate:
      return constant(type, shape, kSampleRate);
    default:
      return constant(type, shape, 1);
  }
  if (!is_float(type)) return filled(type, shape, [&](std::int64_t) { return random(); });
  return filled(type, shape, [&](std::int64_t) { return 1 - (random.unit() * (1 - kLeastFloat)); });
}

Tensor zeros(ElementType type, const Shape& shape) {
  if (type != ElementType::kString) return constant(type, shape, 0);
  return Tensor::of_strings(shape, std::vector<std::string_view>(element_count(shape)));
}

std::string describe_generated(const InputRole& role, ElementType type) {
  if (type == ElementType::kString) return "random words";
  if (type == ElementType::kBool) return "all true";
  switch (role.kind) {
    case Kind::kData:
      return is_float(type) ? "random in (0, 1]" : "random over its range";
    case Kind::kIndex:
      return fmt::format("random indices below {}", index_count(role, type));
    case Kind::kPosition:
      return "positions in order";
    case Kind::kTokenType:
      return "token types, all 0";
    case Kind::kSampleRate:
      return fmt::format("a sample rate of {}", kSampleRate);
    case Kind::kMask:
      return "a mask, all 1";
    default:
      return "all 1";
  }
}

}  // namespace nnlap
