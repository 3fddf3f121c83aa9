#pragma once

#include "core/base/error.h"
#include "device/engine/session.h"
#include "device/executor/roster.h"

namespace nnlap {

// Calls `body`. If the plan has several segments, an Error that leaves it names this one.
template <typename Body>
void in_segment(const Plan& plan, std::size_t segment, const Body& body) {
  try {
    body();
  } catch (const Error& error) {
    if (plan.segments.size() == 1) throw;
    throw error.with_context(
        fmt::format("segment {} on {}", segment, plan.segments[segment].backend.name()));
  }
}

// The engines' sessions for a plan's segments, and all that the executors do with them alike.
class SegmentSessions {
 public:
  SegmentSessions(Plan plan, std::vector<std::unique_ptr<Session>> sessions, const CpuSet& cpus);

  const Plan& plan() const { return plan_; }
  const Roster& roster() const { return roster_; }
  std::size_t size() const { return sessions_.size(); }
  Session& operator[](std::size_t segment) const { return *sessions_[segment]; }

  // The ports that take one of the model's inputs.
  const std::vector<Port>& takers_of(std::size_t input) const { return takers_[input]; }

  // Afterwards no link is fixed, unless the shapes are those that the plan declares.
  void prepare(const InputShapes& shapes);

  // Takes the calling thread to the segment's CPUs. The result holds it there, where that matters.
  [[nodiscard]] std::optional<PinScope> go_to(std::size_t segment) const;

  // Throws unless what the latest run made at a fixed link's source is as the plan declares it.
  void require_as_declared(Port source) const;

  EffectiveSettings settings() const;
  std::vector<Legs*> legs() const;
  void start_profile() const;

  // `starts` has, for each profiled run, when each segment began within it.
  KernelProfile finish_profile(std::vector<std::vector<Nanoseconds>> starts) const;

 private:
  void prepare_segment(std::size_t segment, const InputShapes& shapes);

  Plan plan_;
  Roster roster_;
  std::vector<std::unique_ptr<Session>> sessions_;
  std::vector<std::vector<Port>> takers_;  // By input.
};

}  // namespace nnlap
