#include "core/tensor/closeness.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/tensor/elements.h"

namespace nnlap {
namespace {

// Ranks the rows of a tensor, one at a time.
class Ranking {
 public:
  Ranking(const TensorView& tensor, std::int64_t k) : tensor_(&tensor), k_(k) {}

  void rank_row(std::int64_t first) {
    ranked_.clear();
    visit_element_type(tensor_->type, [&]<typename T>(T) {
      for (std::int64_t i = 0; i < tensor_->shape.back(); ++i) {
        const auto value = static_cast<double>(load_element<T>(tensor_->bytes, first + i));
        ranked_.emplace_back(std::isnan(value) ? HUGE_VAL : -value, i);
      }
    });
    std::ranges::partial_sort(ranked_, ranked_.begin() + k_);
  }

  auto highest() const { return std::span(ranked_).first(k_) | std::views::values; }
  bool is_flat() const {
    return std::ranges::count(ranked_ | std::views::keys, ranked_.front().first) ==
           std::ssize(ranked_);
  }

 private:
  const TensorView* tensor_;
  std::int64_t k_;
  std::vector<std::pair<double, std::int64_t>> ranked_;
};

}  // namespace

std::int64_t count_unequal(const TensorView& a, const TensorView& b) {
  if (a.count() != b.count() || a.type != b.type) return std::max(a.count(), b.count());
  if (a.type == ElementType::kString) {
    const auto ours = a.strings();
    const auto theirs = b.strings();
    return std::transform_reduce(ours.begin(), ours.end(), theirs.begin(), std::int64_t{0},
                                 std::plus(), std::not_equal_to());
  }
  const std::size_t size = size_of(a.type);
  std::int64_t unequal = 0;
  for (std::size_t at = 0; at < a.bytes.size(); at += size)
    unequal += std::memcmp(&a.bytes[at], &b.bytes[at], size) != 0 ? 1 : 0;
  return unequal;
}

double top_agreement(const TensorView& actual, const TensorView& reference, std::int64_t k) {
  Ranking ours(actual, k);
  Ranking theirs(reference, k);
  std::int64_t shared = 0;
  std::int64_t total = 0;
  for (std::int64_t first = 0, count = actual.count(); first < count;
       first += actual.shape.back()) {
    ours.rank_row(first);
    theirs.rank_row(first);
    if (ours.is_flat() && theirs.is_flat()) continue;
    for (const std::int64_t place : theirs.highest())
      shared += std::ranges::count(ours.highest(), place);
    total += k;
  }
  return total == 0 ? 1 : static_cast<double>(shared) / static_cast<double>(total);
}

std::int64_t count_nans(const TensorView& tensor) {
  if (!is_float(tensor.type)) return 0;
  return visit_element_type(tensor.type, [&]<typename T>(T) {
    std::int64_t nans = 0;
    for (std::int64_t i = 0, count = tensor.count(); i < count; ++i) {
      nans += std::isnan(static_cast<double>(load_element<T>(tensor.bytes, i))) ? 1 : 0;
    }
    return nans;
  });
}

}  // namespace nnlap
