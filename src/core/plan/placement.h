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
  Executor executor = Executor::kLinear;
  std::vector<PlacedSegment> segments;  // Each after those that feed it.
  std::vector<LearnedTensor> tensors;
  int streams = 1;                  // How many sessions of the plan are meant to run at once.
  std::optional<double> predicted;  // Nanoseconds an inference.

  static Placement whole(const BackendSpec& backend) { return {.segments = {{backend}}}; }
  bool is_whole() const { return segments.size() == 1; }

  // The most threads that one stream of the plan keeps busy at once.
  int threads() const {
    std::map<std::size_t, int> by_lane;
    int most = 0;
    for (const PlacedSegment& segment : segments) {
      int& own = executor == Executor::kParallel && !segment.alone ? by_lane[segment.lane] : most;
      own = std::max(own, segment.backend.thread_count());
    }
    int together = 0;
    for (const auto& [lane, threads] : by_lane) together += threads;
    return std::max(most, together);
  }
};

}  // namespace nnlap
