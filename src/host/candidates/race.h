#pragma once

#include <map>
#include <random>

#include "core/stats/duel.h"
#include "host/candidates/field.h"
#include "host/result/findings.h"

namespace nnlap {

// Times entrants against each other: replicates of fresh workers, each of short rounds in balanced
// order. docs/comparing.md gives the rules.
class Race {
 public:
  // They must have qualified.
  Race(std::deque<Entrant>& entrants, const ComparisonRequest& request);

  // Gives each entrant its timing, also if it then throws Interrupted.
  void run();

  // Of every two that were timed.
  std::vector<Comparison> comparisons() const;

 private:
  struct Racer {
    Entrant* entrant;
    std::size_t index;
    std::vector<protocol::Block> blocks;
    std::int64_t runs = 0;
    Nanoseconds time_in_replicate = 0;
    bool dropped = false;

    Standing standing() const { return entrant->result.standing(); }
  };

  std::vector<Racer*> still_racing();
  void run_replicate();
  void run_round(std::span<Racer* const> order);
  std::optional<RoundTimes> take_turn(Racer& racer);
  std::optional<RatioEstimate> ratio(const Racer& a, const Racer& b, double risk) const;
  bool replicate_is_over(std::int64_t rounds, Nanoseconds racing);
  const Racer* leader();
  void drop_clear_losers();
  std::uint64_t positions_to_settle();
  bool is_settled();
  void recheck(Racer& racer);
  std::optional<StopReason> fixed_stop();
  Nanoseconds time_limit() const;
  void conclude(StopReason reason);

  const ComparisonRequest* request_;
  std::vector<Racer> racers_;
  std::map<std::pair<std::size_t, std::size_t>, Duel> duels_;  // By index, the lower first.
  std::uint64_t position_ = 0;  // In the order of the samples, where all start the next round.
  double risk_;
  std::mt19937_64 order_{std::random_device()()};
  Nanoseconds started_ = 0;
  Nanoseconds opening_ = 0;  // Of the latest replicate.
  std::int64_t replicates_ = 0;
  std::int64_t rounds_ = 0;
  std::optional<int> last_cpu_;
  CpuActivity activity_;
};

}  // namespace nnlap
