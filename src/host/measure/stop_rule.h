#pragma once

#include <limits>
#include <span>

#include "host/measure/candidate.h"
#include "host/measure/samples.h"

namespace nnlap {

inline constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

// With no field set, a warm-up lasts for as long as the runs get faster.
struct WarmUp {
  std::optional<std::int64_t> runs;
  std::optional<Nanoseconds> time;
  bool briefly = false;  // One block.
};

// A candidate's share of a round: it ends at whichever limit comes first.
struct Turn {
  std::int64_t most_runs = kUnlimited;
  Nanoseconds duration = kUnlimited;
};

// The candidates that are resident together, and their rounds so far.
struct Group {
  std::vector<std::size_t> members;
  Nanoseconds opening = 0;  // What it took to start and warm up those that are still racing.
  std::int64_t rounds = 0;
  Nanoseconds time = 0;
};

struct Leaver {
  std::size_t candidate = 0;
  StopReason reason = StopReason::kDropped;
};

// Says how much the sampler measures, from what it has measured so far. A rule has no clock and
// runs nothing. One object serves one call of the sampler.
class StopRule {
 public:
  virtual ~StopRule() = default;

  virtual WarmUp warm_up(std::size_t candidate) const = 0;

  // Nothing if the candidate has made all of its runs.
  virtual std::optional<Turn> turn(const Samples& samples, std::size_t index,
                                   const Candidate& candidate) const = 0;

  // The candidate that every group of the next replicate has. With none, nothing is compared.
  virtual std::optional<std::size_t> yardstick(const Samples& /*samples*/) const { return {}; }

  // Asked after each pair of rounds, and after each round of a group of one.
  virtual std::vector<Leaver> leavers(const Samples& /*samples*/) const { return {}; }
  virtual bool ends_group(const Samples& samples, const Group& group) = 0;

  // Asked after each replicate.
  virtual std::optional<StopReason> ends_sampling(const Samples& samples) const = 0;

  // What is under way, and how much of it is done, from 0 to 1.
  virtual std::string_view stage() const = 0;
  virtual double fraction_done(const Samples& samples) const = 0;

  // Whether runs on a shared core will be left out of the median, so that another CPU is worth a
  // try.
  virtual bool sets_shared_runs_aside() const { return false; }
};

inline double share_of(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

// Paced runs, and streams, need longer turns than the `usual` ones.
inline Nanoseconds turn_time(const Scenario& scenario, Nanoseconds usual) {
  return scenario.is_paced() || scenario.streams ? 100 * kMillisecond : usual;
}

}  // namespace nnlap
