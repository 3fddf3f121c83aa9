#include "host/tensor_files/written_tensor.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <span>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/tensor/convert.h"

namespace nnlap {
namespace {

using WrittenRows = std::span<const WrittenTensor::Row>;

std::optional<Exact> parse_written(const std::string& word) {
  char* end = nullptr;
  const Exact value = std::strtold(word.c_str(), &end);
  if (!word.empty() && end == word.c_str() + word.size()) {
    const bool overflowed = std::isinf(value) && !contains(lowercase(word), "inf");
    return overflowed ? std::nullopt : std::optional(value);
  }
  const std::string lowered = lowercase(word);
  if (lowered == "true" || lowered == "false") return lowered == "true" ? 1 : 0;
  return std::nullopt;
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

// Whether two shapes of one count lay out their elements alike: one is the other with axes merged.
bool differ_by_merging(const Shape& left, const Shape& right) {
  const auto edges_of = [](const Shape& shape) {
    Shape edges = without_ones(shape);
    std::partial_sum(edges.begin(), edges.end(), edges.begin(), std::multiplies());
    return edges;
  };
  return std::ranges::includes(edges_of(left), edges_of(right)) ||
         std::ranges::includes(edges_of(right), edges_of(left));
}

// Gives the sizes to the last axes that are not 1. Any axes before those must be free, and
// become 1.
std::optional<Shape> align_from_end(const Shape& written, Shape wanted) {
  Shape sizes = without_ones(written);
  for (std::size_t axis = wanted.size(); axis-- > 0;) {
    if (wanted[axis] == 1) continue;
    const std::int64_t size = sizes.empty() ? 1 : sizes.back();
    if (wanted[axis] != kFreeDimension && wanted[axis] != size) return std::nullopt;
    wanted[axis] = size;
    if (!sizes.empty()) sizes.pop_back();
  }
  return sizes.empty() ? std::optional(wanted) : std::nullopt;
}

// A flat list sets one free dimension. Where there are two, the batch is taken as 1.
std::optional<Shape> fill_free_axis(std::int64_t count, Shape wanted) {
  if (std::ranges::count(wanted, kFreeDimension) == 2 && wanted.front() == kFreeDimension)
    wanted.front() = 1;
  if (std::ranges::count(wanted, kFreeDimension) != 1) return std::nullopt;
  std::int64_t& free = *std::ranges::find(wanted, kFreeDimension);
  free = 1;
  free = count / std::max<std::int64_t>(1, element_count(wanted));
  return element_count(wanted) == count ? std::optional(wanted) : std::nullopt;
}

std::optional<Shape> shape_within(const Shape& written, const TensorSpec& port) {
  if (port.admits(written)) return written;
  const Shape& wanted = *port.shape;
  const std::int64_t count = element_count(written);
  if (is_fixed(wanted)) {
    const bool fits = count == element_count(wanted) && differ_by_merging(written, wanted);
    return fits ? std::optional(wanted) : std::nullopt;
  }
  if (auto aligned = align_from_end(written, wanted)) return aligned;
  return without_ones(written).size() <= 1 ? fill_free_axis(count, wanted) : std::nullopt;
}

std::string place_of(const WrittenTensor& written, const WrittenTensor::Row& row) {
  return fmt::format("{} {}", written.row_noun, row.number);
}

[[noreturn]] void refuse_word(const WrittenTensor& written, const WrittenTensor::Row& row,
                              const std::string& word, ElementType type) {
  constexpr std::size_t kMostShown = 40;
  const Error error =
      usage_error("'{}' is not a value of {}", word.substr(0, kMostShown), name_of(type));
  throw written.row_noun.empty() ? error : error.with_context(place_of(written, row));
}

HeldTensor tensor_of_rows(const WrittenTensor& written, WrittenRows rows, ElementType type,
                          const Shape& shape) {
  if (type == ElementType::kString) {
    std::vector<std::string_view> strings;
    for (const auto& row : rows) strings.insert(strings.end(), row.words.begin(), row.words.end());
    for (const std::string_view string : strings) to_utf32(string);  // Refuses other encodings.
    return HeldTensor(Tensor::of_strings(shape, strings));
  }
  Tensor tensor(type, shape);
  std::int64_t index = 0;
  for (const auto& row : rows) {
    for (const std::string& word : row.words) {
      const auto value = parse_written(word);
      if (!value || !store_number(tensor, index++, *value)) refuse_word(written, row, word, type);
    }
  }
  return HeldTensor(std::move(tensor));
}

std::string describe_written(const Shape& shape) {
  return without_ones(shape).size() <= 1 ? count_of(element_count(shape), "value")
                                         : format_shape(shape) + " values";
}

[[noreturn]] void refuse_shape(const Shape& written, const TensorSpec& port) {
  std::string hint;
  if (std::ranges::count(*port.shape, kFreeDimension) > 1) {
    hint = "set its free dimensions with --shape or --dim";
  } else if (std::ranges::is_permutation(without_ones(written), without_ones(*port.shape))) {
    hint = "the axes are in another order; transpose it";
  }
  throw usage_error("it needs shape {}, but got {}", port.shape_text(), describe_written(written))
      .with_hint(hint);
}

}  // namespace

bool is_written_value(const std::string& word) { return parse_written(word).has_value(); }

std::vector<HeldTensor> fit_to_port(const WrittenTensor& written, const TensorSpec& port) {
  if (kind_of(port.type) == ElementKind::kOpaque)
    throw usage_error("text has no type, and its own is not known").with_hint("use a .npy file");
  const auto& [rows, noun] = written;
  const bool is_even = std::ranges::all_of(
      rows, [&](const auto& row) { return row.shape == written.rows.front().shape; });
  Shape whole = rows.front().shape;
  if (!noun.empty()) whole.insert(whole.begin(), std::ssize(rows));
  if (const auto shape = is_even ? shape_within(whole, port) : std::nullopt)
    return {tensor_of_rows(written, rows, port.type, *shape)};

  // A row that filled a batch would more likely be a row of the wrong width.
  TensorSpec one = port;
  if (one.shape && one.shape->size() > 1 && one.shape->front() == kFreeDimension)
    one.shape->front() = 1;
  std::vector<HeldTensor> samples;
  for (const auto& row : rows) {
    const auto shape = shape_within(row.shape, one);
    if (!shape && is_even) refuse_shape(whole, port);
    if (!shape) in_context(place_of(written, row), [&] { refuse_shape(row.shape, port); });
    samples.push_back(tensor_of_rows(written, {&row, 1}, port.type, *shape));
  }
  return samples;
}

}  // namespace nnlap
