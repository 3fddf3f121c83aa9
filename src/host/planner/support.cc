#include "host/planner/support.h"

#include <deque>
#include <numeric>

#include "host/workload/placing/probing.h"

namespace nnlap {
namespace {

// A backend that refuses more units than this would cut the model to shreds.
constexpr std::size_t kMostRefusals = 8;

// Of the model's work: a stretch below this could not pay for its cuts.
constexpr double kLeastUsefulShare = 0.03;

// A backend is given up if its first run of a part takes this many times the leader's whole time,
// and the slack.
constexpr double kHopelessFirstRun = 10;
constexpr double kFirstRunSlack = 50.0 * kMillisecond;

struct Refusals {
  std::vector<std::size_t> units;
  bool are_lasting = true;  // A hang or a lack of memory, or of time, may not happen again.
};

Refusals find_each_refusal(const Setup& setup, const CutGraph& graph,
                           std::span<const std::size_t> all, const BackendSpec& backend,
                           Fallback fallback) {
  Refusals found;
  for (const Refusal& refusal :
       find_refusals(setup, graph, all, backend, kMostRefusals + 1, fallback)) {
    found.units.push_back(refusal.unit);
    found.are_lasting &= refusal.error.hint().empty();
  }
  if (found.units.size() > kMostRefusals) found.units.assign(all.begin(), all.end());
  return found;
}

// The longest stretches are tried first, so that the time goes where most could be gained.
Refusals find_refused_stretches(Field& field, const CutGraph& graph,
                                std::span<const std::size_t> all, const BackendSpec& backend,
                                Fallback fallback, Nanoseconds most_time) {
  const auto work_of = [&](std::span<const std::size_t> units) {
    return std::transform_reduce(units.begin(), units.end(), 0.0, std::plus(),
                                 [&](std::size_t unit) { return graph.units()[unit].work; });
  };
  const double least_work = kLeastUsefulShare * work_of(all);
  const Nanoseconds deadline = field.budget().spent() + most_time;
  // An accelerator's first run may compile its kernels.
  const double hopeless = fallback == Fallback::kRefuses
                              ? std::numeric_limits<double>::infinity()
                              : (kHopelessFirstRun * *field.cost(*field.leader())) + kFirstRunSlack;
  Refusals found;
  for (std::deque waiting{all}; !waiting.empty(); waiting.pop_front()) {
    const std::span<const std::size_t> units = waiting.front();
    const bool is_useful = work_of(units) >= least_work;
    const bool is_in_time = field.budget().spent() < deadline;
    if (is_useful && is_in_time && units.size() < all.size()) {
      try {
        if (static_cast<double>(try_units(field.setup(), graph, units, backend, fallback)) <
            hopeless)
          continue;
        return {{all.begin(), all.end()}, false};
      } catch (const Error& error) {
        found.are_lasting &= error.hint().empty();
      }
    }
    found.are_lasting &= is_in_time;
    if (is_useful && is_in_time && units.size() > 1) {
      waiting.push_back(units.first(units.size() / 2));
      waiting.push_back(units.subspan(units.size() / 2));
    } else {
      found.units.insert(found.units.end(), units.begin(), units.end());
    }
  }
  return found;
}

}  // namespace

std::vector<bool> find_refused(Field& field, const CutGraph& graph, BackendSpec backend,
                               bool accelerator, std::optional<Nanoseconds> most_time) {
  backend.threads = 1;
  const std::string key = field.meter().key_of(backend) + (most_time ? ", in stretches" : "");
  std::set<std::size_t> operators;  // The first of each unit.
  std::vector<std::size_t> all(graph.units().size());
  std::iota(all.begin(), all.end(), 0);
  if (const auto* const known = field.cache().refusals_of(key)) {
    operators.insert(known->begin(), known->end());
  } else {
    field.budget().report("finding what " + backend.name() + " can run");
    const Fallback fallback = accelerator ? Fallback::kRefuses : Fallback::kRuns;
    const Refusals found =
        most_time ? find_refused_stretches(field, graph, all, backend, fallback, *most_time)
                  : find_each_refusal(field.setup(), graph, all, backend, fallback);
    for (const std::size_t unit : found.units)
      operators.insert(graph.units()[unit].operators.front());
    if (found.are_lasting) field.cache().set_refusals(key, {operators.begin(), operators.end()});
  }
  std::vector<bool> refused;
  for (const CutGraph::Unit& unit : graph.units())
    refused.push_back((!most_time && operators.size() > kMostRefusals) ||
                      operators.contains(unit.operators.front()));
  return refused;
}

}  // namespace nnlap
