#include "core/model/sorting.h"

#include <set>

#include "core/base/error.h"

namespace nnlap {

std::vector<std::size_t> sort_by_needs(std::span<const std::vector<std::size_t>> needs) {
  std::vector<std::size_t> waiting(needs.size());
  std::vector<std::vector<std::size_t>> consumers(needs.size());
  std::set<std::size_t> ready;
  for (std::size_t op = 0; op < needs.size(); ++op) {
    waiting[op] = needs[op].size();
    for (const std::size_t producer : needs[op]) consumers[producer].push_back(op);
    if (waiting[op] == 0) ready.insert(op);
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const std::size_t consumer : consumers[order.back()]) {
      if (--waiting[consumer] == 0) ready.insert(consumer);
    }
  }
  if (order.size() < needs.size())
    throw usage_error("the model is damaged: its operators form a cycle");
  return order;
}

}  // namespace nnlap
