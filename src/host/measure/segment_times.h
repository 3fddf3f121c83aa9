#pragma once

#include "host/result/plan_record.h"

namespace nnlap {

// The medians of each of `count` segments, from the spans of whole runs laid end to end.
std::vector<SegmentTimes> median_segment_times(std::span<const SegmentSpan> spans,
                                               std::size_t count);

}  // namespace nnlap
