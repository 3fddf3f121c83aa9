#include "host/history/line_up.h"

#include <map>
#include <set>

#include "host/history/matching.h"

namespace nnlap {
namespace {

class CellFollower {
 public:
  explicit CellFollower(std::size_t nights) : nights_(nights) {}

  void add(const Night& night, std::size_t index) {
    const auto folder_of = [&](const CellSide* side) -> const std::string& {
      return night.folders[side - night.cells.data()];
    };
    std::map<const CellSide*, std::size_t> owners;
    for (std::size_t i = 0; i < known_.size(); ++i) owners[known_[i]] = i;
    std::vector<const CellSide*> newcomers;
    for (const auto& [before, after, elsewhere] : match_cells(known_, night.cells)) {
      if (before == nullptr) {
        newcomers.push_back(after);
      } else if (after != nullptr) {
        extend(owners.at(before), index, *after, folder_of(after));
      }
    }
    for (const CellSide* side : newcomers) {
      if (join_by_folder(index, *side, folder_of(side))) continue;
      cells_.emplace_back(nights_);
      known_.push_back(side);
      extend(known_.size() - 1, index, *side, folder_of(side));
    }
  }

  std::vector<SidesByNight> cells() && { return std::move(cells_); }

 private:
  void extend(std::size_t cell, std::size_t night, const CellSide& side,
              const std::string& folder) {
    cells_[cell][night] = &side;
    if (side.times()) known_[cell] = &side;
    if (!folder.empty()) by_folder_[folder].insert(cell);
  }

  // A result with no timing may lack most of its name. If a sweep died, it stands for every
  // setting.
  bool join_by_folder(std::size_t night, const CellSide& side, const std::string& folder) {
    bool joined = false;
    for (const std::size_t cell : by_folder_[folder]) {
      if (cells_[cell][night] != nullptr || (side.times() && known_[cell]->times())) continue;
      extend(cell, night, side, folder);
      if (side.times()) return true;
      joined = true;
    }
    return joined;
  }

  std::size_t nights_;
  std::vector<SidesByNight> cells_;
  std::vector<const CellSide*> known_;  // Of each cell: its last timed side, or else its first.
  std::map<std::string, std::set<std::size_t>> by_folder_;
};

}  // namespace

std::vector<SidesByNight> line_up_cells(std::span<const Night> nights) {
  CellFollower follower(nights.size());
  for (std::size_t i = 0; i < nights.size(); ++i) follower.add(nights[i], i);
  return std::move(follower).cells();
}

}  // namespace nnlap
