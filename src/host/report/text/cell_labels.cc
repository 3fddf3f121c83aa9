#include "host/report/text/cell_labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.h"

namespace nnlap {

CellLabels label_cells(std::span<const CellName> cells) {
  if (cells.empty()) return {};
  std::vector<CellName> names(cells.begin(), cells.end());
  std::vector<std::string> shared;
  for (const auto part : {&CellName::backend, &CellName::device, &CellName::scenario}) {
    const std::string& first = cells.front().*part;
    if (std::ranges::count(cells, first, part) != std::ssize(cells)) continue;
    if (!first.empty() && first != "local") shared.push_back(first);
    for (CellName& name : names) (name.*part).clear();
  }
  std::map<std::string, std::set<std::string>> shapes;
  for (const CellName& cell : cells) shapes[cell.model].insert(cell.shapes);

  for (CellName& name : names) {
    if (shapes[name.model].size() == 1) name.shapes.clear();
  }
  if (shared.empty()) return {names};
  return {names, fmt::format("{} {}.", cells.size() == 1 ? "On" : "All on", join(shared))};
}

}  // namespace nnlap
