#pragma once

#include "plan/index_ranges.h"
#include "plan/plan.h"

namespace nnlap {

// A Plan before any model is cut: which operators go where. It is what a plan file holds.

struct PlacedSegment {
  BackendSpec backend;
  std::vector<IndexRange> operators;  // Empty for the whole model.
  std::size_t worker = 0;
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
  int streams = 1;                  // How many sessions of it are meant to run at once.
  std::optional<double> predicted;  // Nanoseconds an inference.

  static Placement whole(const BackendSpec& backend) { return {.segments = {{backend}}}; }
  bool is_whole() const { return segments.size() == 1; }
};

}  // namespace nnlap
