#include "host/verify/comparable.h"

#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/base/text.h"
#include "core/tensor/elements.h"

namespace nnlap::verify {
namespace {

// Matching takes time in the square of this.
constexpr std::int64_t kMostAlignedRows = 2000;

void blank(const TensorSpec& spec, Tensor& tensor, std::int64_t first, std::int64_t count) {
  visit_element_type(tensor.view().type, [&]<typename T>(T zero) {
    if constexpr (std::is_integral_v<T>)
      zero = static_cast<T>(spec.quantization.value_or(Quantization{}).zero_point);
    for (std::int64_t i = first; i < first + count; ++i) store_element(tensor.bytes(), i, zero);
  });
}

bool is_attention_mask(const TensorSpec& spec, const TensorView& mask) {
  if (!contains(lowercase(spec.name), "mask") || mask.shape.size() != 2 || mask.bytes.empty() ||
      size_of(mask.type) == 0)
    return false;
  // A mask that is added to the scores holds other values, and 0 then means attended.
  const std::vector<double> marks = reals_in(mask);
  return std::ranges::all_of(marks, [](double mark) { return mark == 0 || mark == 1; }) &&
         (std::ranges::max(marks) == 1 || contains(lowercase(spec.name), "pad"));
}

// A "padding mask" may mark either side with 1. Padding is the side that holds one token alone.
std::optional<double> mark_of_padding(const TensorSpec& spec, const TensorView& mask,
                                      const Tensors& sample) {
  if (!contains(lowercase(spec.name), "pad")) return 0;
  const std::vector<double> marks = reals_in(mask);
  if (std::ranges::max(marks) == std::ranges::min(marks)) return 1 - marks.front();
  for (const HeldTensor& tokens : sample) {
    if (tokens->shape != mask.shape || !is_integer(tokens->type)) continue;
    const std::vector<double> ids = reals_in(tokens.view());
    std::array<std::set<double>, 2> by_mark;
    for (std::size_t i = 0; i < ids.size(); ++i) by_mark.at(marks[i] == 0 ? 0 : 1).insert(ids[i]);
    if ((by_mark[0].size() == 1) != (by_mark[1].size() == 1)) return by_mark[0].size() == 1 ? 0 : 1;
  }
  return std::nullopt;
}

std::string dimension_name(const TensorSpec& spec, std::size_t axis) {
  return axis < spec.dimension_names.size() ? spec.dimension_names[axis] : "";
}

// An equal size may be chance, and blanking the wrong axis would hide a fault.
bool is_token_axis(const Interface& interface, const TensorSpec& mask, const TensorSpec& spec,
                   std::size_t axis, std::size_t rank) {
  const std::string name = dimension_name(spec, axis);
  if (!name.empty() && name == dimension_name(mask, 1)) return true;
  const bool is_anothers =
      !name.empty() && std::ranges::any_of(interface.inputs, [&](const TensorSpec& input) {
        return std::ranges::count(input.dimension_names, name) != 0;
      });
  const auto is_fixed_at = [](const TensorSpec& of, std::size_t at) {
    return of.shape && at < of.shape->size() && (*of.shape)[at] != kFreeDimension;
  };
  // A fixed last axis may hold the features of a pooled output.
  return !is_anothers && (!is_fixed_at(spec, axis) || (is_fixed_at(mask, 1) && axis + 1 < rank));
}

// The second, or the third of batch, heads, tokens and features.
std::optional<std::size_t> token_axis(const Interface& interface, const TensorSpec& mask_spec,
                                      const Shape& mask, const TensorSpec& spec,
                                      const Shape& shape) {
  if (shape.size() < 2 || shape.front() != mask.front()) return std::nullopt;
  for (std::size_t axis = 1; axis <= (shape.size() == 4 ? 2 : 1); ++axis) {
    if (shape[axis] == mask.back() && is_token_axis(interface, mask_spec, spec, axis, shape.size()))
      return axis;
  }
  return std::nullopt;
}

// Detections are counted by the first axis, unless that is a batch of one.
std::int64_t rows_in(const Shape& shape, bool batched) {
  const std::size_t axis = batched ? 1 : 0;
  return axis < shape.size() ? shape[axis] : 1;
}

// For each of the reference's rows, the nearest of the actual ones that is still free.
std::vector<std::int64_t> match_rows(const Tensors& actual, const Tensors& reference,
                                     std::span<const std::size_t> group, std::int64_t rows) {
  std::vector<std::vector<double>> ours(rows);
  std::vector<std::vector<double>> theirs(rows);
  const auto spread = [&](const HeldTensor& tensor, std::vector<std::vector<double>>& by_row) {
    const std::vector<double> numbers = reals_in(tensor.view());
    for (std::size_t i = 0; i < numbers.size(); ++i)
      by_row[i * rows / numbers.size()].push_back(numbers[i]);
  };
  for (const std::size_t i : group) {
    spread(actual[i], ours);
    spread(reference[i], theirs);
  }
  const auto gap = [](double a, double b) {
    return a == b ? 0 : std::fmin(1, std::abs(a - b) / (std::abs(a) + std::abs(b)));
  };
  std::vector<std::int64_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  for (auto next = order.begin(); next != order.end(); ++next) {
    const std::vector<double>& wanted = theirs[next - order.begin()];
    if (ours[*next] == wanted) continue;
    std::iter_swap(next, std::ranges::min_element(next, order.end(), {}, [&](std::int64_t row) {
                     return std::transform_reduce(wanted.begin(), wanted.end(), ours[row].begin(),
                                                  0.0, std::plus(), gap);
                   }));
  }
  return order;
}

HeldTensor with_rows_in(std::span<const std::int64_t> order, const TensorView& tensor) {
  Tensor moved(tensor.type, tensor.shape);
  const std::size_t size = tensor.bytes.size() / order.size();
  auto out = moved.bytes().begin();
  for (const std::int64_t row : order)
    out = std::ranges::copy(tensor.bytes.subspan(row * size, size), out).out;
  return HeldTensor(std::move(moved));
}

}  // namespace

std::vector<TokenRows> find_tokens(const Interface& interface, const Tensors& sample,
                                   const TensorSpec& spec, const Shape& shape) {
  std::vector<TokenRows> found;
  const std::int64_t count = element_count(shape);
  for (std::size_t input = 0; input < sample.size() && count != 0; ++input) {
    const TensorView& mask = sample[input].view();
    if (!is_attention_mask(interface.inputs[input], mask)) continue;
    const auto axis = token_axis(interface, interface.inputs[input], mask.shape, spec, shape);
    const auto padding = mark_of_padding(interface.inputs[input], mask, sample);
    if (!axis || !padding) continue;
    const std::vector<double> marks = reals_in(mask);
    auto& [width, is_token] =
        found.emplace_back(element_count(std::span(shape).subspan(*axis + 1)));
    const std::int64_t rows = count / width;
    const std::int64_t length = mask.shape.back();
    for (std::int64_t row = 0; row < rows; ++row)
      is_token.push_back(marks[(row * shape.front() / rows * length) + (row % length)] != *padding);
  }
  return found;
}

bool have_one_shape(const TensorView& a, const TensorView& b) {
  return a.shape == b.shape || (a.count() == b.count() && a.count() <= 1);
}

void blank_padding(const Interface& interface, const Tensors& sample, const TensorSpec& spec,
                   Tensor& tensor) {
  if (size_of(tensor.view().type) == 0) return;
  for (const auto& [width, is_token] : find_tokens(interface, sample, spec, tensor.view().shape)) {
    for (std::int64_t row = 0; row < std::ssize(is_token); ++row) {
      if (!is_token[row]) blank(spec, tensor, row * width, width);
    }
  }
}

void blank_unwritten(const Anatomy& anatomy, std::span<const ValueId> ids,
                     std::span<Tensor> tensors) {
  constexpr std::size_t kCountResult = 3;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const Operator* const op = anatomy.producer_of(ids[i]);
    if (op == nullptr || op->type != "TFLite_Detection_PostProcess" ||
        op->outputs.size() <= kCountResult || ids[i] == op->outputs[kCountResult])
      continue;
    const std::size_t counter = std::ranges::find(ids, op->outputs[kCountResult]) - ids.begin();
    const TensorView& slots = tensors[i].view();
    if (counter == ids.size() || tensors[counter].view().count() != 1 || slots.count() == 0)
      continue;
    const double found = reals_in(tensors[counter].view()).front();
    const std::int64_t rows = rows_in(slots.shape, true);
    if (std::isnan(found) || found < 0 || found >= static_cast<double>(rows)) continue;
    const std::int64_t written = static_cast<std::int64_t>(found) * (slots.count() / rows);
    blank({}, tensors[i], written, slots.count() - written);
  }
}

bool finds_detections(std::string_view operator_type) {
  return contains(operator_type, "Detection") || operator_type.starts_with("NonMax") ||
         operator_type.starts_with("NON_MAX");
}

void align_detections(Tensors& actual, const Tensors& reference) {
  // Without a third axis to show a batch, a shape of 1x4 is one box, and not four detections.
  const bool batched = std::ranges::any_of(reference, [](const HeldTensor& tensor) {
    return tensor->shape.size() > 2 && tensor->shape.front() == 1;
  });
  std::map<std::int64_t, std::vector<std::size_t>> by_rows;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (actual[i]->shape == reference[i]->shape && !actual[i]->bytes.empty() &&
        size_of(actual[i]->type) != 0 && actual[i]->type == reference[i]->type)
      by_rows[rows_in(actual[i]->shape, batched)].push_back(i);
  }
  for (const auto& [rows, group] : by_rows) {
    if (rows < 2 || rows > kMostAlignedRows) continue;
    const auto order = match_rows(actual, reference, group, rows);
    for (const std::size_t i : group) actual[i] = with_rows_in(order, actual[i].view());
  }
}

}  // namespace nnlap::verify
