#include "device/executor/roster.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace nnlap {
namespace {

std::vector<std::vector<std::size_t>> producers_of(const Plan& plan) {
  std::vector<std::vector<std::size_t>> producers(plan.segments.size());
  for (const Link& link : plan.wiring.links)
    producers[link.to.segment].push_back(link.from.segment);
  return producers;
}

// A segment's rank is the weight of the heaviest path from it to the end. With one thread, the
// ready queue gives the same order in every run, so it is played through once.
std::vector<std::size_t> order_of(const Plan& plan) {
  std::vector<std::size_t> as_listed = plan.wiring.run_order(plan.segments.size());
  if (plan.executor != Executor::kDataflow) return as_listed;
  const auto producers = producers_of(plan);
  std::vector<double> ranks(plan.segments.size());
  for (const std::size_t segment : std::views::reverse(as_listed)) {
    ranks[segment] += plan.segments[segment].weight;
    for (const std::size_t producer : producers[segment])
      ranks[producer] = std::max(ranks[producer], ranks[segment]);
  }
  return plan.wiring.run_order(plan.segments.size(), ranks);
}

bool have_disjoint_cpus(std::span<const Roster::Duty> duties) {
  std::map<int, std::size_t> owners;
  return std::ranges::all_of(duties, [&](const Roster::Duty& duty) {
    const auto is_its_lanes = [&](int cpu) {
      return owners.try_emplace(cpu, duty.lane).first->second == duty.lane;
    };
    return duty.alone || (!duty.cpus.empty() && std::ranges::all_of(duty.cpus, is_its_lanes));
  });
}

void share_out(const CpuSet& cpus, std::vector<Roster::Lane>& lanes) {
  std::ptrdiff_t wanted = 0;
  for (const Roster::Lane& lane : lanes) wanted += lane.threads;
  if (lanes.size() == 1 || wanted > std::ssize(cpus)) return;
  auto next = cpus.begin();
  for (Roster::Lane& lane : lanes) {
    lane.cpus.assign(next, next + lane.threads);
    next += lane.threads;
  }
}

}  // namespace

Roster::Roster(const Plan& plan, const CpuSet& cpus)
    : order(order_of(plan)), duties(plan.segments.size()) {
  // The lane of the first segment is the caller, which saves a hand-over.
  std::map<std::size_t, std::size_t> numbers;
  for (const std::size_t segment : order)
    duties[segment].lane =
        numbers
            .try_emplace(has_lanes(plan.executor) ? plan.segments[segment].lane : 0, numbers.size())
            .first->second;
  lanes.resize(numbers.size());

  const auto producers = producers_of(plan);
  std::optional<std::size_t> latest_alone;
  for (const std::size_t segment : order) {
    Duty& duty = duties[segment];
    Lane& own = lanes[duty.lane];
    duty.turn = own.queue.size();
    duty.alone = plan.executor == Executor::kParallel && plan.segments[segment].alone;
    duty.finished_before.resize(lanes.size());
    const auto follow = [&](std::size_t earlier) {
      const Duty& other = duties[earlier];
      std::ranges::transform(duty.finished_before, other.finished_before,
                             duty.finished_before.begin(), std::ranges::max);
      duty.finished_before[other.lane] = std::max(duty.finished_before[other.lane], other.turn + 1);
    };
    std::ranges::for_each(producers[segment], follow);
    if (latest_alone) follow(*latest_alone);
    for (const Lane& lane : lanes) {
      if (!lane.queue.empty() && (duty.alone || &lane == &own)) follow(lane.queue.back());
    }
    own.queue.push_back(segment);
    if (duty.alone) {
      latest_alone = segment;
    } else {
      own.threads = std::max(own.threads, plan.segments[segment].backend.thread_count());
    }
  }
  const auto has_own_cpus = [](const Segment& segment) { return !segment.backend.cpus.empty(); };
  if (std::ranges::none_of(plan.segments, has_own_cpus)) share_out(cpus, lanes);
  for (const std::size_t segment : order) {
    Duty& duty = duties[segment];
    if (!duty.alone) duty.cpus = lanes[duty.lane].cpus;
    if (has_own_cpus(plan.segments[segment]))
      duty.cpus = select_cpus(plan.segments[segment].backend.cpus);
  }
  may_spin = !lanes.front().cpus.empty() || have_disjoint_cpus(duties);
}

}  // namespace nnlap
