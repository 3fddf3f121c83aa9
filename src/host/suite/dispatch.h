#pragma once

#include <functional>
#include <span>

#include "host/suite/cell_store.h"

namespace nnlap {

struct CellEnd {
  int status = 0;  // The exit status of the cell's command.
  bool lost_device = false;
};

// Runs the cells in order on each device, and the devices side by side. A `cmd:` device, behind
// which may be a cluster, gets up to `jobs` at once. Ctrl-C ends those that are running, and
// throws.
void dispatch_cells(std::span<const Cell* const> cells, const CellStore& store, std::size_t jobs,
                    const std::function<void(const Cell&, CellEnd)>& on_end);

}  // namespace nnlap
