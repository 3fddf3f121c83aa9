#include "device/engine/port_order.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"

namespace nnlap {

std::vector<std::size_t> match_ports(std::span<const TensorSpec> ours,
                                     std::span<const std::string> theirs) {
  std::vector<std::size_t> by_name;
  for (const TensorSpec& port : ours) {
    if (std::ranges::count(theirs, port.name) != 1) break;
    by_name.push_back(std::ranges::find(theirs, port.name) - theirs.begin());
  }
  if (by_name.size() == ours.size()) return by_name;
  if (ours.size() != theirs.size()) {
    throw engine_error("the engine sees {} tensors where the model has {}", theirs.size(),
                       ours.size());
  }
  std::vector<std::size_t> by_position(ours.size());
  std::iota(by_position.begin(), by_position.end(), 0);
  return by_position;
}

}  // namespace nnlap
