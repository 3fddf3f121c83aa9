#include "host/measure/samples.h"

#include <ranges>

namespace nnlap {

std::int64_t SessionRecord::peak_kb() const {
  const MemoryUse started = first_run.value_or(inputs).memory;
  return after_timing.value_or(after_warmup.value_or(started)).peak_rss_kb;
}

const SessionRecord* Series::latest_session() const {
  for (const SessionRecord& session : sessions | std::views::reverse) {
    if (session.first_run) return &session;
  }
  return nullptr;
}

std::vector<std::size_t> Samples::racing() const {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (series[i].is_racing()) indices.push_back(i);
  }
  return indices;
}

std::optional<std::size_t> Samples::leader() const {
  std::optional<std::size_t> best;
  for (const std::size_t i : racing()) {
    if (!best || series[i].standing > series[*best].standing ||
        (series[i].standing == series[*best].standing &&
         duels.ratio(*best, i, risk()).value_or(RatioEstimate{}).ratio < 1))
      best = i;
  }
  return best;
}

std::vector<Comparison> Samples::comparisons() const {
  std::vector<Comparison> found;
  for (std::size_t a = 0; a < series.size(); ++a) {
    for (std::size_t b = a + 1; b < series.size(); ++b) {
      if (series[a].error || series[b].error) continue;
      if (const auto comparison = duels.compare(a, b, risk())) found.push_back(*comparison);
    }
  }
  return found;
}

}  // namespace nnlap
