#include "device/executor/segment_sessions.h"

#include <sched.h>

#include <algorithm>
#include <future>
#include <numeric>

#include "device/executor/joined_profile.h"

namespace nnlap {
namespace {

void add_to(EffectiveSettings& whole, const EffectiveSettings& part) {
  whole.loads_in_prepare |= part.loads_in_prepare;
  if (part.float_type &&
      (!whole.float_type || epsilon_of(*part.float_type) > epsilon_of(*whole.float_type)))
    whole.float_type = part.float_type;
  if (!part.delegation) return;
  if (!whole.delegation) {
    whole.delegation = part.delegation;
    return;
  }
  Delegation& sum = *whole.delegation;
  const auto& [operators, delegated, partitions, delegate, causes, remedy] = *part.delegation;
  sum.operators += operators;
  sum.delegated += delegated;
  sum.partitions =
      sum.partitions && partitions ? std::optional(*sum.partitions + *partitions) : std::nullopt;

  sum.causes.insert(sum.causes.end(), causes.begin(), causes.end());
  if (sum.remedy.empty()) sum.remedy = remedy;
}

}  // namespace

SegmentSessions::SegmentSessions(Plan plan, std::vector<std::unique_ptr<Session>> sessions,
                                 const CpuSet& cpus)
    : plan_(std::move(plan)), roster_(plan_, cpus), sessions_(std::move(sessions)) {
  for (const Port port : plan_.wiring.inputs) takers_.push_back({port});
  for (const Fork& fork : plan_.wiring.forks) takers_[fork.input].push_back(fork.to);
}

void SegmentSessions::prepare(const InputShapes& shapes) {
  // An inner input that is not fixed learns its shape from the first tensor that reaches it.
  std::vector<InputShapes> by_segment;
  for (const Segment& segment : plan_.segments) by_segment.emplace_back(segment.inputs.size());
  bool as_declared = !plan_.segments.front().shapes_change;
  for (std::size_t input = 0; input < shapes.size(); ++input) {
    for (const auto& [segment, index] : takers_[input]) {
      by_segment[segment][index] = shapes[input];
      as_declared &= !shapes[input] || shapes[input] == plan_.segments[segment].inputs[index].shape;
    }
  }
  for (Link& link : plan_.wiring.links) link.fixed &= as_declared;
  for (const std::size_t segment : roster_.order) prepare_segment(segment, by_segment[segment]);
}

// An engine's own threads keep the CPUs of the thread that prepared it.
void SegmentSessions::prepare_segment(std::size_t segment, const InputShapes& shapes) {
  const CpuSet& cpus = roster_.duties[segment].cpus;
  const auto prepare = [&] {
    in_segment(plan_, segment, [&] { sessions_[segment]->prepare(shapes); });
  };
  if (cpus.empty()) {
    prepare();
    return;
  }
  std::async(std::launch::async, [&] {
    pin_to(cpus);
    prepare();
  }).get();
}

// Cores of another kind would change the time. Among like ones it is enough to begin in place.
std::optional<PinScope> SegmentSessions::go_to(std::size_t segment) const {
  const CpuSet& cpus = roster_.duties[segment].cpus;
  if (!plan_.segments[segment].backend.cpus.empty())
    return std::optional<PinScope>(std::in_place, cpus);
  if (!cpus.empty() && !std::ranges::binary_search(cpus, sched_getcpu())) move_to(cpus);
  return std::nullopt;
}

void SegmentSessions::require_as_declared(Port source) const {
  const TensorSpec& spec = plan_.segments[source.segment].outputs[source.index];
  const TensorView actual = sessions_[source.segment]->output(source.index);
  // Engines differ on whether a lone number has a rank.
  if (actual.type == spec.type &&
      (actual.shape == spec.shape || (actual.count() == 1 && element_count(*spec.shape) == 1)))
    return;
  throw engine_error("it made '{}' as {} {}, where the next segment expects {} {}", spec.name,
                     name_of(actual.type), format_shape(actual.shape), name_of(spec.type),
                     spec.shape_text())
      .with_hint("cut the model elsewhere");
}

EffectiveSettings SegmentSessions::settings() const {
  EffectiveSettings whole;
  std::vector<int> threads(roster_.lanes.size());
  for (std::size_t segment = 0; segment < sessions_.size(); ++segment) {
    EffectiveSettings& part = whole.segments.emplace_back(sessions_[segment]->settings());
    const Roster::Duty& duty = roster_.duties[segment];
    part.cpus = duty.cpus;
    int& most = duty.alone ? whole.threads : threads[duty.lane];
    most = std::max(most, part.threads);
    add_to(whole, part);
  }
  whole.threads = std::max(whole.threads, std::reduce(threads.begin(), threads.end()));
  return whole;
}

std::vector<Legs*> SegmentSessions::legs() const {
  std::vector<Legs*> all;
  for (const auto& session : sessions_) all.push_back(session->legs().front());
  return all;
}

void SegmentSessions::start_profile() const {
  for (const auto& session : sessions_) session->start_profile();
}

KernelProfile SegmentSessions::finish_profile(std::vector<std::vector<Nanoseconds>> starts) const {
  std::vector<KernelProfile> parts;
  for (const auto& session : sessions_) parts.push_back(session->finish_profile());
  return join_profiles(std::move(parts), std::move(starts));
}

}  // namespace nnlap
