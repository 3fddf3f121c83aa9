#pragma once

#include "host/schedule/cost_table.h"

namespace nnlap {

// Tasks that run as one segment.
struct Stretch {
  std::size_t processor = 0;
  double start = 0;
  double duration = 0;
};

// Plays a schedule through as the executors would. A lane's successive tasks on one processor are
// one segment, unless that would make some task wait longer for another lane, or the other way.
//
// It keeps its memory from call to call, as a search makes very many.
class Forecaster {
 public:
  explicit Forecaster(const CostTable& table);

  // The time of a run; kUnsupported if some task is.
  double play(const Schedule& schedule);

  // The latest schedule's stretches, each after those that it needs.
  const std::vector<Stretch>& stretches() const { return stretches_; }
  std::size_t stretch_of(std::size_t task) const { return stretch_of_[task]; }
  std::size_t lanes_used() const;

 private:
  static constexpr std::size_t kNone = std::numeric_limits<std::size_t>::max();

  struct Lane {
    std::size_t stretch = kNone;  // Its latest.
    bool open = false;            // That may take more tasks.
    double free_at = 0;
  };

  void form_stretches(const Schedule& schedule);
  bool can_extend(std::size_t stretch, std::size_t task, const Schedule& schedule) const;
  void price_cuts();
  double time_stretches();

  const CostTable* table_;
  std::vector<Stretch> stretches_;
  std::vector<std::size_t> stretch_of_;
  std::vector<std::size_t> first_task_;  // By stretch.
  std::vector<std::size_t> taken_;       // By stretch: the latest tensor that it has paid to take.
  std::vector<Lane> lanes_;
};

}  // namespace nnlap
