#include "plan/plan.h"

namespace nnlap {

Wiring Wiring::straight(std::size_t input_count, std::size_t output_count) {
  Wiring wiring;
  for (std::size_t i = 0; i < input_count; ++i) wiring.inputs.push_back({0, i});
  for (std::size_t i = 0; i < output_count; ++i) wiring.outputs.push_back({0, i});
  return wiring;
}

std::vector<std::size_t> Wiring::run_order(std::size_t segment_count) const {
  std::vector<std::size_t> waiting(segment_count);
  std::vector<std::vector<std::size_t>> consumers(segment_count);
  for (const Link& link : links) {
    ++waiting[link.to.segment];
    consumers[link.from.segment].push_back(link.to.segment);
  }
  std::vector<std::size_t> order;
  for (std::size_t segment = 0; segment < segment_count; ++segment) {
    if (waiting[segment] == 0) order.push_back(segment);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const std::size_t consumer : consumers[order[next]]) {
      if (--waiting[consumer] == 0) order.push_back(consumer);
    }
  }
  return order;
}

}  // namespace nnlap
