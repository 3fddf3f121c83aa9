#include "device/engine/port_order.h"

#include <map>
#include <numeric>

#include "core/base/error.h"

namespace nnlap {

std::vector<std::size_t> match_ports(std::span<const TensorSpec> ours,
                                     std::span<const std::string> theirs) {
  std::map<std::string_view, std::vector<std::size_t>> namesakes;
  for (std::size_t i = 0; i < theirs.size(); ++i) namesakes[theirs[i]].push_back(i);
  std::vector<std::size_t> by_name;
  for (const TensorSpec& port : ours) {
    const std::vector<std::size_t>& found = namesakes[port.name];
    if (found.size() != 1) break;
    by_name.push_back(found.front());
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
