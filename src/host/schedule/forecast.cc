#include "host/schedule/forecast.h"

#include <algorithm>

namespace nnlap {

Forecaster::Forecaster(const CostTable& table) : table_(&table), stretch_of_(table.graph.size()) {
  for (const Processor& processor : table.processors)
    lanes_.resize(std::max(lanes_.size(), processor.lane + 1));
}

double Forecaster::play(const Schedule& schedule) {
  form_stretches(schedule);
  price_cuts();
  return time_stretches();
}

std::size_t Forecaster::lanes_used() const {
  return std::ranges::count_if(lanes_, [](const Lane& lane) { return lane.stretch != kNone; });
}

void Forecaster::form_stretches(const Schedule& schedule) {
  const TaskGraph& graph = table_->graph;
  const auto lane_of = [&](std::size_t task) {
    return table_->processors[schedule.processor[task]].lane;
  };
  stretches_.clear();
  first_task_.clear();
  std::ranges::fill(lanes_, Lane{});
  for (const std::size_t task : schedule.order) {
    const Processor& processor = table_->processors[schedule.processor[task]];
    Lane& lane = lanes_[processor.lane];
    if (!lane.open || !can_extend(lane.stretch, task, schedule)) {
      for (Lane& other : lanes_)
        other.open = other.open && !processor.alone &&
                     !table_->processors[stretches_[other.stretch].processor].alone;
      lane = {stretches_.size(), true};
      stretches_.push_back({schedule.processor[task], 0, processor.prices.call});
      first_task_.push_back(task);
    }
    stretch_of_[task] = lane.stretch;
    stretches_[lane.stretch].duration += processor.prices.task[task];
    // Nothing could have begun beside a segment that is alone, however early it was cut.
    if (processor.alone) continue;
    for (const std::size_t tensor : graph.outputs(task)) {
      for (const std::size_t consumer : graph.tensors()[tensor].consumers)
        lane.open &= lane_of(consumer) == processor.lane ||
                     table_->processors[schedule.processor[consumer]].alone;
    }
  }
}

// Not if the task needs something from another lane that the stretch does not already wait for.
bool Forecaster::can_extend(std::size_t stretch, std::size_t task, const Schedule& schedule) const {
  if (stretches_[stretch].processor != schedule.processor[task]) return false;
  const TaskGraph& graph = table_->graph;
  const Processor& own = table_->processors[schedule.processor[task]];
  return own.alone || std::ranges::all_of(graph.inputs(task), [&](std::size_t tensor) {
           const Processor& source =
               table_->processors[schedule.processor[graph.tensors()[tensor].producer]];
           return source.lane == own.lane || source.alone ||
                  std::ranges::count(graph.inputs(first_task_[stretch]), tensor) != 0;
         });
}

void Forecaster::price_cuts() {
  taken_.assign(stretches_.size(), kNone);
  const auto& tensors = table_->graph.tensors();
  for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor) {
    const std::size_t source = stretch_of_[tensors[tensor].producer];
    bool leaves = false;
    for (const std::size_t consumer : tensors[tensor].consumers) {
      const std::size_t stretch = stretch_of_[consumer];
      if (stretch == source || taken_[stretch] == tensor) continue;
      leaves = true;
      taken_[stretch] = tensor;
      stretches_[stretch].duration +=
          table_->processors[stretches_[stretch].processor].prices.take[tensor];
    }
    if (leaves)
      stretches_[source].duration +=
          table_->processors[stretches_[source].processor].prices.give[tensor];
  }
}

double Forecaster::time_stretches() {
  const TaskGraph& graph = table_->graph;
  std::ranges::fill(lanes_, Lane{});
  double end = 0;
  double alone_until = 0;
  double busy = 0;
  for (std::size_t index = 0; index < stretches_.size(); ++index) {
    Stretch& stretch = stretches_[index];
    const Processor& processor = table_->processors[stretch.processor];
    Lane& lane = lanes_[processor.lane];
    if (lane.stretch != kNone)
      stretch.duration +=
          table_->passages[stretches_[lane.stretch].processor][stretch.processor].turn;
    stretch.start = processor.alone ? end : std::max(lane.free_at, alone_until);
    for (const std::size_t input : graph.inputs(first_task_[index])) {
      const TaskGraph::Tensor& tensor = graph.tensors()[input];
      const Stretch& source = stretches_[stretch_of_[tensor.producer]];
      if (table_->processors[source.processor].lane == processor.lane) continue;
      stretch.start =
          std::max(stretch.start,
                   source.start + source.duration +
                       table_->passages[source.processor][stretch.processor].delay(tensor.bytes));
    }
    lane = {index, false, stretch.start + stretch.duration};
    if (processor.alone) alone_until = lane.free_at;
    end = std::max(end, lane.free_at);
    busy += stretch.duration;
  }
  if (end == kUnsupported) return end;
  const double side_by_side = std::clamp(busy - end, 0.0, end);
  return end + ((table_->crowding - 1) * side_by_side);
}

}  // namespace nnlap
