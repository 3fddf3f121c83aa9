#include "core/plan/plan.h"

#include <set>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap {

Wiring Wiring::straight(std::size_t input_count, std::size_t output_count) {
  Wiring wiring;
  for (std::size_t i = 0; i < input_count; ++i) wiring.inputs.push_back({0, i});
  for (std::size_t i = 0; i < output_count; ++i) wiring.outputs.push_back({0, i});
  return wiring;
}

std::vector<std::size_t> Wiring::run_order(std::size_t segment_count,
                                           std::span<const double> ranks) const {
  std::vector<std::size_t> waiting(segment_count);
  std::vector<std::vector<std::size_t>> consumers(segment_count);
  for (const Link& link : links) {
    ++waiting[link.to.segment];
    consumers[link.from.segment].push_back(link.to.segment);
  }
  std::set<std::pair<double, std::size_t>> ready;
  const auto admit = [&](std::size_t segment) {
    ready.emplace(ranks.empty() ? 0 : -ranks[segment], segment);
  };
  for (std::size_t segment = 0; segment < segment_count; ++segment) {
    if (waiting[segment] == 0) admit(segment);
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value().second);
    for (const std::size_t consumer : consumers[order.back()]) {
      if (--waiting[consumer] == 0) admit(consumer);
    }
  }
  return order;
}

Plan Plan::of_one(Segment segment) {
  Wiring wiring = Wiring::straight(segment.inputs.size(), segment.outputs.size());
  return {{std::move(segment)}, std::move(wiring)};
}

std::string_view name_of(Executor executor) {
  constexpr std::array kNames{"linear", "dataflow", "parallel", "pipeline"};
  return kNames.at(static_cast<std::size_t>(executor));
}

Executor parse_executor(std::string_view name) {
  for (const Executor executor : kExecutors) {
    if (name_of(executor) == lowercase(trim(name))) return executor;
  }
  throw usage_error("there is no executor named '{}'", name)
      .with_hint("the executors are linear, dataflow, parallel and pipeline");
}

}  // namespace nnlap
