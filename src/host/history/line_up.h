#pragma once

#include <span>
#include <vector>

#include "host/history/nights.h"

namespace nnlap {

// One cell's side on each night, or null where it has none.
using SidesByNight = std::vector<const CellSide*>;

// Matches each night's cells to those of the nights before.
std::vector<SidesByNight> line_up_cells(std::span<const Night> nights);

}  // namespace nnlap
