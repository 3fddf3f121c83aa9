#include "host/history/matching.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <utility>

namespace nnlap {
namespace {

using Unmatched = std::vector<const CellSide*>;

bool has_one_model(const Unmatched& sides) {
  return std::ranges::all_of(sides, [&](const CellSide* side) {
    return side->cell().model == sides.front()->cell().model;
  });
}

bool always(const CellSide& /*side*/) { return true; }

bool is_untimed(const CellSide& side) { return !side.times(); }

bool lacks_variant(const CellSide& side) {
  return is_untimed(side) && side.result().backend.spec.variant.empty();
}

bool lacks_engine(const CellSide& side) {
  return is_untimed(side) && side.result().backend.spec.engine.empty();
}

// Pairs the cells that have one key on each side, if the rule `applies` to either, and takes them
// out.
void pair_off(Unmatched& before, Unmatched& after,
              const std::function<CellName(const CellSide&)>& key_of,
              bool (*applies)(const CellSide&), std::vector<CellMatch>& pairs) {
  std::map<CellName, std::array<std::vector<const CellSide**>, 2>> groups;
  for (const CellSide*& side : before) groups[key_of(*side)][0].push_back(&side);
  for (const CellSide*& side : after) groups[key_of(*side)][1].push_back(&side);
  for (const auto& [key, sides] : groups) {
    if (sides[0].size() != 1 || sides[1].size() != 1) continue;
    const CellSide*& earlier = *sides[0][0];
    const CellSide*& later = *sides[1][0];
    if (!applies(*earlier) && !applies(*later)) continue;
    pairs.push_back({std::exchange(earlier, nullptr), std::exchange(later, nullptr)});
  }
  std::erase(before, nullptr);
  std::erase(after, nullptr);
}

}  // namespace

std::vector<CellMatch> match_cells(std::span<const CellSide* const> before,
                                   std::span<const CellSide> after) {
  Unmatched earlier(before.begin(), before.end());
  Unmatched later;
  for (const CellSide& side : after) later.push_back(&side);

  const bool any_name = has_one_model(earlier) && has_one_model(later);
  const auto exactly = [&](const CellSide& side) {
    CellName key = side.cell();
    if (any_name) key.model.clear();
    return key;
  };
  const auto whatever_the_options = [&](const CellSide& side) {
    CellName key = exactly(side);
    const BackendSpec& spec = side.result().backend.spec;
    if (!side.is_planned()) key.backend = spec.engine + ":" + spec.variant;
    return key;
  };
  // A result that failed early knows no shapes, and of a generation only the setting.
  const auto whatever_the_shapes = [&](const CellSide& side) {
    CellName key = exactly(side);
    const auto& generation = side.result().generation;
    key.shapes = generation ? setting_in_brief(generation->setting) : "";
    return key;
  };
  // One that died before its defaults were chosen has its backend only as the user wrote it.
  const auto whatever_the_variant = [&](const CellSide& side) {
    CellName key = whatever_the_shapes(side);
    key.backend = side.result().backend.spec.engine;
    return key;
  };
  const auto whatever_the_backend = [&](const CellSide& side) {
    CellName key = whatever_the_shapes(side);
    key.backend.clear();
    return key;
  };
  const auto whatever_the_device = [&](const CellSide& side) {
    CellName key = exactly(side);
    key.device.clear();
    return key;
  };
  std::vector<CellMatch> matches;
  pair_off(earlier, later, exactly, always, matches);
  pair_off(earlier, later, whatever_the_options, always, matches);
  pair_off(earlier, later, whatever_the_shapes, is_untimed, matches);
  pair_off(earlier, later, whatever_the_variant, lacks_variant, matches);
  pair_off(earlier, later, whatever_the_backend, lacks_engine, matches);
  std::map<CellName, const CellSide*> anywhere;
  for (const CellSide* side : later) anywhere[whatever_the_device(*side)] = side;
  for (const CellSide* side : earlier)
    matches.push_back({side, nullptr, anywhere[whatever_the_device(*side)]});
  for (const CellSide* side : later) matches.push_back({nullptr, side});
  return matches;
}

}  // namespace nnlap
