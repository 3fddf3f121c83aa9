#include "host/inputs/generate.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "core/tensor/elements.h"
#include "host/inputs/random.h"

namespace nnlap {
namespace {

using Kind = InputRole::Kind;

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

// A type cannot hold every whole number beyond this.
double exact_range_of(ElementType type) {
  return is_float(type) ? 1 / epsilon_of(type)
                        : std::ldexp(1, static_cast<int>(8 * size_of(type)) - 1);
}

// The indices that one element may take: those that both its table and its type have.
struct IndexRange {
  IndexRange(const InputRole& role, ElementType type, std::int64_t element) {
    const double most = std::min(exact_range_of(type), 0x1p53);
    // Only 0 is safe in a table of unknown size, but positions need not address any.
    double rows = role.kind == Kind::kPosition ? most : 1;
    if (const std::size_t columns = role.table_sizes.size(); columns != 0) {
      first = static_cast<std::int64_t>(std::min(role.values.at(element % columns), most - 1));
      rows = static_cast<double>(role.table_sizes[element % columns]);
    }
    count = static_cast<std::int64_t>(std::min(rows, most - static_cast<double>(first)));
  }

  std::int64_t first = 0;
  std::int64_t count = 1;
};

template <typename Pick>
Tensor indices(const InputRole& role, ElementType type, const Shape& shape, Pick pick) {
  std::vector<IndexRange> ranges{{role, type, 0}};
  while (ranges.size() < role.table_sizes.size()) ranges.emplace_back(role, type, ranges.size());
  return filled(type, shape, [&](std::int64_t i) {
    const IndexRange& range = ranges[i % ranges.size()];
    return range.first + static_cast<std::int64_t>(pick(i, range.count));
  });
}

Tensor repeated_values(const InputRole& role, ElementType type, const Shape& shape) {
  const double most = is_float(type) ? HUGE_VAL : std::min(exact_range_of(type), 0x1p53) - 1;
  const double least = kind_of(type) == ElementKind::kUnsigned ? 0 : -most;
  return filled(type, shape, [&](std::int64_t i) {
    return role.values.empty() ? 1 : std::clamp(role.values[i % role.values.size()], least, most);
  });
}

std::string describe_indices(const InputRole& role, ElementType type) {
  std::vector<std::string> columns;
  for (std::int64_t column = 0; column < std::ssize(role.table_sizes); ++column) {
    const IndexRange range(role, type, column);
    columns.push_back(range.first == 0 ? fmt::format("below {}", range.count)
                                       : fmt::format("from {} to {}", range.first,
                                                     range.first + range.count - 1));
  }
  if (columns.empty()) return "indices, all 0";
  if (std::ranges::count(columns, columns.front()) == std::ssize(columns)) columns.resize(1);
  return fmt::format("{} indices {}", role.kind == Kind::kIndex ? "random" : "rising",
                     join(columns));
}

// As --input takes them: all the elements, or the one that fills the tensor.
std::string elements_text(const InputRole& role, const TensorView& tensor) {
  constexpr std::int64_t kMostElements = 16;
  const std::int64_t count = tensor.count();
  std::vector<std::string> elements;
  while (std::ssize(elements) <
         (count <= kMostElements ? count : std::max<std::int64_t>(std::ssize(role.values), 1)))
    elements.push_back(element_text(tensor, std::ssize(elements)));
  if (role.kind == Kind::kLength && !elements.empty() &&
      std::ranges::count(elements, elements.front()) == std::ssize(elements)) {
    elements.resize(1);
  }
  return join(elements, ",");
}

bool masks_padding(const InputRole& role) {
  return role.kind == Kind::kMask && role.values == std::vector{0.0};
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
  if (type == ElementType::kBool) return constant(type, shape, masks_padding(role) ? 0 : 1);
  switch (role.kind) {
    case Kind::kData:
      break;
    case Kind::kIndex:
      return indices(role, type, shape,
                     [&](std::int64_t, std::int64_t rows) { return random() % rows; });
    case Kind::kSortedIndex:
      return indices(role, type, shape, [&](std::int64_t i, std::int64_t rows) {
        return static_cast<Exact>(i) * rows / element_count(shape);
      });
    case Kind::kPosition:
      return indices(role, type, shape, [&](std::int64_t i, std::int64_t rows) {
        return std::min(draw.first_position + (shape.empty() ? 0 : i % shape.back()), rows - 1);
      });
    case Kind::kTokenType:
      return constant(type, shape, 0);
    default:
      return repeated_values(role, type, shape);
  }
  if (!is_float(type)) return filled(type, shape, [&](std::int64_t) { return random(); });
  return filled(type, shape, [&](std::int64_t) { return 1 - (random.unit() * (1 - kLeastFloat)); });
}

Tensor zeros(ElementType type, const Shape& shape) {
  if (type != ElementType::kString) return constant(type, shape, 0);
  return Tensor::of_strings(shape, std::vector<std::string_view>(element_count(shape)));
}

std::string describe_generated(const InputRole& role, const TensorView& tensor) {
  const ElementType type = tensor.type;
  if (type == ElementType::kString) return "random words";
  if (masks_padding(role)) return "a padding mask, with no padding";
  if (type == ElementType::kBool) return "all true";
  switch (role.kind) {
    case Kind::kData:
      return is_float(type) ? "random in (0, 1]" : "random over its range";
    case Kind::kUnknownInteger:
      return "all 1";
    case Kind::kIndex:
    case Kind::kSortedIndex:
      return describe_indices(role, type);
    case Kind::kPosition:
      return "positions in order";
    case Kind::kMask:
      return "a mask, all 1";
    case Kind::kTokenType:
      return "token types, all 0";
    default:
      constexpr std::array kNouns{"length", "sample rate", "flag", "threshold", "scale", "size"};
      const auto noun =
          static_cast<std::size_t>(role.kind) - static_cast<std::size_t>(Kind::kLength);
      return fmt::format("a {} of {}", kNouns.at(noun), elements_text(role, tensor));
  }
}

std::string assumed_value(const InputRole& role, const TensorView& tensor) {
  if (tensor.count() == 0) return "";
  if (role.kind == Kind::kIndex || role.kind == Kind::kSortedIndex)
    return role.table_sizes.empty() ? "0" : "";
  const bool matters = role.kind != Kind::kSampleRate || !role.steered.empty();
  return role.is_setting() && matters ? elements_text(role, tensor) : "";
}

}  // namespace nnlap
