#include "host/attribution/alignment.h"

#include <algorithm>
#include <cstdint>
#include <map>

namespace nnlap {
namespace {

// Up to this many pairs are all looked at.
constexpr std::size_t kMostCells = 64U << 20U;

// How far a band extends to each side, however long the sequences are.
constexpr std::size_t kLeastReach = 256;

// The distinct kinds of a sequence, and which each element is. Affinity is slow, and kinds are few.
struct Alphabet {
  explicit Alphabet(std::span<const WorkKind> sequence) {
    std::map<WorkKind, std::size_t> known;
    for (const WorkKind& kind : sequence) {
      const auto [entry, added] = known.try_emplace(kind, kinds.size());
      if (added) kinds.push_back(kind);
      counts.resize(kinds.size());
      ++counts[letters.emplace_back(entry->second)];
    }
  }

  std::vector<WorkKind> kinds;
  std::vector<double> counts;  // By kind.
  std::vector<std::size_t> letters;
};

// For each element, the share of the sequence's pairs that is expected before it. Elements count by
// their chance of a partner, since fused operators have none and may gather in one part of a model.
std::vector<double> progress_of(const Alphabet& own, const Alphabet& other) {
  std::vector<double> chances;
  double total = 0;
  for (std::size_t a = 0; a < own.kinds.size(); ++a) {
    double partners = 0;
    for (std::size_t b = 0; b < other.kinds.size(); ++b) {
      if (own.kinds[a].affinity(other.kinds[b]) > 0) partners += other.counts[b];
    }
    chances.push_back(std::min(partners / own.counts[a], 1.0));
    total += chances.back() * own.counts[a];
  }
  std::vector<double> progress;
  double before = 0;
  for (const std::size_t letter : own.letters) {
    progress.push_back(before / std::max(total, 1.0));
    before += chances[letter];
  }
  return progress;
}

enum class Move : std::uint8_t { kPair, kSkipLeft, kSkipRight };

// The elements on the right that one on the left is tried with, and the best move at each.
struct Band {
  std::size_t first = 0;
  std::vector<Move> moves;

  Move move_at(std::size_t j) const {
    if (j < first) return Move::kSkipRight;
    return j - first < moves.size() ? moves[j - first] : Move::kSkipLeft;
  }
};

// By element on the left. Each overlaps the next, and neither of its ends lies beyond the next's.
std::vector<Band> lay_bands(const Alphabet& rows, const Alphabet& columns) {
  const std::size_t width = columns.letters.size();
  const std::size_t reach = std::max(kLeastReach, kMostCells / rows.letters.size());
  const std::vector<double> across = progress_of(columns, rows);
  std::vector<std::size_t> centres;
  for (const double down : progress_of(rows, columns))
    centres.push_back(std::ranges::lower_bound(across, down) - across.begin());
  centres.push_back(width);
  std::vector<Band> bands;
  for (std::size_t i = 0; i < rows.letters.size(); ++i) {
    const std::size_t first = centres[i] - std::min(centres[i], reach);
    bands.push_back({first, std::vector<Move>(std::min(centres[i + 1] + reach, width) - first)});
  }
  return bands;
}

void choose_moves(const Alphabet& rows, const Alphabet& columns, std::span<Band> bands) {
  std::vector<std::vector<int>> affinities;
  for (const WorkKind& row : rows.kinds) {
    affinities.emplace_back();
    for (const WorkKind& column : columns.kinds) affinities.back().push_back(row.affinity(column));
  }
  // The greatest total from each column on: in the row below, until this row has passed it.
  std::vector<int> best(columns.letters.size() + 1);
  std::size_t known = columns.letters.size();
  for (std::size_t i = bands.size(); i-- > 0;) {
    auto& [first, moves] = bands[i];
    for (; known > first; --known) best[known - 1] = best[known];
    const std::vector<int>& affinity_with = affinities[rows.letters[i]];
    int diagonal = best[first + moves.size()];
    for (std::size_t j = first + moves.size(); j-- > first;) {
      const int below = best[j];
      const int affinity = affinity_with[columns.letters[j]];
      best[j] = std::max({below, best[j + 1], diagonal + affinity});
      const Move skip = best[j] == below ? Move::kSkipLeft : Move::kSkipRight;
      moves[j - first] = affinity > 0 && best[j] == diagonal + affinity ? Move::kPair : skip;
      diagonal = below;
    }
  }
}

}  // namespace

std::vector<std::pair<std::size_t, std::size_t>> align(std::span<const WorkKind> left,
                                                       std::span<const WorkKind> right) {
  if (left.empty() || right.empty()) return {};
  const Alphabet rows(left);
  const Alphabet columns(right);
  std::vector<Band> bands = lay_bands(rows, columns);
  choose_moves(rows, columns, bands);

  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t i = 0, j = 0; i < left.size() && j < right.size();) {
    const Move move = bands[i].move_at(j);
    if (move == Move::kPair) pairs.emplace_back(i, j);
    if (move != Move::kSkipRight) ++i;
    if (move != Move::kSkipLeft) ++j;
  }
  return pairs;
}

}  // namespace nnlap
