#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "core/plan/plan.h"
#include "core/protocol/messages.h"
#include "host/result/result.h"

namespace nnlap {

class LiveSession;
class Runner;
struct Setup;

// How runs go through a candidate's input samples.
struct InputOrder {
  std::size_t samples = 1;  // That the runs should reach. Steps of a sequence do not count.
  std::int64_t steps = 0;   // Of a fed sequence.
  std::optional<std::uint64_t> shuffle_seed;
  bool grows = false;  // Each step has larger inputs than the last.

  protocol::Draw draw_from(std::uint64_t position) const { return {shuffle_seed, position}; }
};

// One thing to measure: a model with its inputs, a plan that runs it, and a scenario. The sampler
// never changes one.
struct Candidate {
  std::string label;
  // Only a testbed uses these two. `open` starts the plan in a fresh worker, with its inputs.
  Runner* runner = nullptr;
  std::function<LiveSession(const Candidate&)> open;
  Plan plan;
  Scenario scenario;
  InputOrder order;
  std::optional<ElementType> float_type;  // The model's own.
  Mark stage = Mark::kTimed;  // Of its turns. Mark::kProfile runs the engine's profiler.
  Standing standing = Standing::kUnchecked;
  std::int64_t memory_kb = 0;  // The most that its worker is expected to hold.

  int streams() const { return scenario.streams.value_or(1); }
};

// `seed` shuffles the samples that the user gave.
Candidate make_candidate(const Setup& setup, std::string label, Plan plan, const Scenario& scenario,
                         std::uint64_t seed);

}  // namespace nnlap
