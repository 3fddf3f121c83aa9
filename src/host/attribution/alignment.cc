#include "host/attribution/alignment.h"

#include <algorithm>
#include <cstdint>

namespace nnlap {
namespace {

constexpr std::size_t kMostCells = 64U << 20U;

// The distinct kinds of a sequence, and which each element is. Affinity is slow, and kinds are few.
struct Alphabet {
  explicit Alphabet(std::span<const WorkKind> sequence) {
    for (const WorkKind& kind : sequence) {
      letters.push_back(std::ranges::find(kinds, kind) - kinds.begin());
      if (letters.back() == kinds.size()) kinds.push_back(kind);
    }
  }

  std::vector<WorkKind> kinds;
  std::vector<std::size_t> letters;
};

}  // namespace

std::vector<std::pair<std::size_t, std::size_t>> align(std::span<const WorkKind> left,
                                                       std::span<const WorkKind> right) {
  const std::size_t width = right.size() + 1;
  if ((left.size() + 1) * width > kMostCells) return {};
  const Alphabet rows(left);
  const Alphabet columns(right);
  std::vector<int> affinities;
  for (const WorkKind& row : rows.kinds) {
    for (const WorkKind& column : columns.kinds) affinities.push_back(row.affinity(column));
  }
  const auto affinity = [&](std::size_t i, std::size_t j) {
    return affinities[(rows.letters[i] * columns.kinds.size()) + columns.letters[j]];
  };

  std::vector<std::uint16_t> table((left.size() + 1) * width);
  const auto best_from = [&](std::size_t i, std::size_t j) -> std::uint16_t& {
    return table[(i * width) + j];
  };
  for (std::size_t i = left.size(); i-- > 0;) {
    for (std::size_t j = right.size(); j-- > 0;) {
      best_from(i, j) = std::max<int>(
          {best_from(i + 1, j), best_from(i, j + 1), best_from(i + 1, j + 1) + affinity(i, j)});
    }
  }

  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t i = 0, j = 0; i < left.size() && j < right.size();) {
    if (affinity(i, j) > 0 && best_from(i, j) == best_from(i + 1, j + 1) + affinity(i, j)) {
      pairs.emplace_back(i++, j++);
    } else {
      ++(best_from(i, j) == best_from(i + 1, j) ? i : j);
    }
  }
  return pairs;
}

}  // namespace nnlap
