#include "host/schedule/stages.h"

#include <algorithm>

namespace nnlap {
namespace {

constexpr std::size_t kStagesOnTwoLanes = 3;

// A further stage must shorten the period by this factor, since its cut is known only roughly.
constexpr double kGainForAStage = 1.02;

// Branch and bound, over where each stage ends and on which lane it runs.
class StageSearch {
 public:
  explicit StageSearch(const CostTable& table) : table_(&table) {
    for (const Processor& processor : table.processors) {
      loads_.resize(std::max(loads_.size(), processor.lane + 1));
      taking_.push_back(table.graph.sum_across(processor.prices.take));
      giving_.push_back(table.graph.sum_across(processor.prices.give));
    }
  }

  std::optional<Stages> run() && {
    for (count_ = 2; count_ <= std::max(kStagesOnTwoLanes, loads_.size()); ++count_) {
      to_beat_ = best_ ? best_->period / kGainForAStage : kUnsupported;
      extend(0);
    }
    return best_;
  }

 private:
  void extend(std::size_t first) {
    if (stages_.size() == count_) {
      best_ = {stages_, to_beat_ = std::ranges::max(loads_)};
      return;
    }
    for (std::size_t lane = 0; lane < loads_.size(); ++lane) {
      if (stages_.empty() || table_->processors[stages_.back().processor].lane != lane)
        extend_on(lane, first);
    }
  }

  void extend_on(std::size_t lane, std::size_t first) {
    const std::size_t tasks = table_->graph.size();
    const double load = loads_[lane];
    std::vector<PipelineStage> options;  // By processor of the lane, without the closing cut.
    for (std::size_t i = 0; i < table_->processors.size(); ++i) {
      const Processor& processor = table_->processors[i];
      if (processor.lane == lane && !processor.alone)
        options.push_back({first, i, processor.prices.call + taking_[i][first]});
    }
    for (std::size_t end = first + 1; end <= tasks && !options.empty(); ++end) {
      PipelineStage quickest{.duration = kUnsupported};
      for (PipelineStage& option : options) {
        option.duration += table_->processors[option.processor].prices.task[end - 1];
        const double duration = option.duration + giving_[option.processor][end];
        if (duration < quickest.duration) quickest = {end, option.processor, duration};
      }
      std::erase_if(
          options, [&](const PipelineStage& option) { return load + option.duration >= to_beat_; });
      loads_[lane] = load + quickest.duration;
      if ((end == tasks) != (stages_.size() + 1 == count_) || std::ranges::max(loads_) >= to_beat_)
        continue;
      stages_.push_back(quickest);
      extend(end);
      stages_.pop_back();
    }
    loads_[lane] = load;
  }

  const CostTable* table_;
  std::vector<std::vector<double>> taking_;  // By processor, and then by position.
  std::vector<std::vector<double>> giving_;
  std::vector<double> loads_;  // By lane.
  std::vector<PipelineStage> stages_;
  std::size_t count_ = 0;
  double to_beat_ = kUnsupported;
  std::optional<Stages> best_;
};

}  // namespace

std::optional<Stages> find_stages(const CostTable& table) { return StageSearch(table).run(); }

}  // namespace nnlap
