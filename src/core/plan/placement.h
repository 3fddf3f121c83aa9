#pragma once

#include "core/plan/index_ranges.h"
#include "core/plan/plan.h"

namespace nnlap {

// A Plan before any model is cut: which operators go where. It is what a plan file holds.

struct PlacedSegment {
  BackendSpec backend;
  std::vector<IndexRange> operators;  // Empty for the whole model.
  std::size_t lane = 0;
  bool alone = false;
  std::optional<double> predicted;  // Nanoseconds.
};

// What only a run could tell of an operator's output.
struct LearnedTensor {
  std::size_t op = 0;
  std::size_t output = 0;
  ElementType type = ElementType::kOther;
  Shape shape;
};

struct Placement {
  static constexpr int kMostToFillPipeline = 16;

  Executor executor = Executor::kLinear;
  std::vector<PlacedSegment> segments;  // Each after those that feed it.
  std::vector<LearnedTensor> tensors;
  int streams = 1;  // How many inputs are meant to be in flight: in sessions, or in one pipeline.
  std::optional<double> predicted;  // Nanoseconds an inference.

  static Placement whole(const BackendSpec& backend) { return {.segments = {{backend}}}; }
  bool is_whole() const { return segments.size() == 1; }

  // A pipeline's streams share one.
  int sessions() const { return executor == Executor::kPipeline ? 1 : streams; }

  // Enough inputs in flight that no lane of a pipeline waits for the caller.
  int streams_to_fill_pipeline() const {
    int turns = 1;
    for (std::size_t i = 1; i < segments.size(); ++i)
      turns += segments[i].lane != segments[i - 1].lane ? 1 : 0;
    return std::min(turns + 1, kMostToFillPipeline);
  }

  // The most threads that one session of the plan keeps busy at once.
  int threads() const {
    std::map<std::size_t, int> by_lane;
    int most = 0;
    for (const PlacedSegment& segment : segments) {
      int& own = has_lanes(executor) && !segment.alone ? by_lane[segment.lane] : most;
      own = std::max(own, segment.backend.thread_count());
    }
    int together = 0;
    for (const auto& [lane, threads] : by_lane) together += threads;
    return std::max(most, together);
  }
};

}  // namespace nnlap
