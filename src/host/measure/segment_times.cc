#include "host/measure/segment_times.h"

#include "core/stats/order.h"

namespace nnlap {

std::vector<SegmentTimes> median_segment_times(std::span<const SegmentSpan> spans,
                                               std::size_t count) {
  std::vector<SegmentTimes> times;
  for (std::size_t segment = 0; segment < count; ++segment) {
    const auto median = [&](const auto& figure) {
      std::vector<double> values;
      for (std::size_t i = segment; i < spans.size(); i += count)
        values.push_back(static_cast<double>(figure(spans[i])));
      return quantile(values, 0.5);
    };
    times.push_back({median([](const SegmentSpan& span) { return span.start; }),
                     median([](const SegmentSpan& span) { return span.start - span.ready; }),
                     median([](const SegmentSpan& span) { return span.end - span.start; })});
  }
  return times;
}

}  // namespace nnlap
