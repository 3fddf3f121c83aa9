#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <numeric>
#include <vector>

namespace nnlap {

// What a scheduler needs to know, with no word of models or engines. Times are in any one unit.

inline constexpr double kUnsupported = std::numeric_limits<double>::infinity();

// Tasks are numbered in an order in which they can run.
class TaskGraph {
 public:
  struct Tensor {
    std::size_t producer = 0;
    std::vector<std::size_t> consumers;
    double bytes = 0;
  };

  explicit TaskGraph(std::size_t task_count = 0) : inputs_(task_count), outputs_(task_count) {}

  void add(Tensor tensor) {
    outputs_[tensor.producer].push_back(tensors_.size());
    for (const std::size_t consumer : tensor.consumers)
      inputs_[consumer].push_back(tensors_.size());
    tensors_.push_back(std::move(tensor));
  }

  std::size_t size() const { return inputs_.size(); }
  const std::vector<Tensor>& tensors() const { return tensors_; }
  const std::vector<std::size_t>& inputs(std::size_t task) const { return inputs_[task]; }
  const std::vector<std::size_t>& outputs(std::size_t task) const { return outputs_[task]; }

  // By position: the sum of `price` over the tensors that are made before it and used from it on.
  std::vector<double> sum_across(const std::vector<double>& price) const {
    std::vector<double> sums(size() + 1);
    for (std::size_t index = 0; index < tensors_.size(); ++index) {
      sums[tensors_[index].producer + 1] += price[index];
      sums[std::ranges::max(tensors_[index].consumers) + 1] -= price[index];
    }
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    return sums;
  }

 private:
  std::vector<Tensor> tensors_;
  std::vector<std::vector<std::size_t>> inputs_;
  std::vector<std::vector<std::size_t>> outputs_;
};

// A segment takes `call`, its tasks, `take` for each tensor that enters it and `give` for each that
// leaves. The last two are what a cut costs: lost fusion, and changes of layout.
struct Prices {
  std::vector<double> task;
  std::vector<double> take;  // By tensor, as is `give`.
  std::vector<double> give;
  double call = 0;
};

// A backend on a lane. A lane runs one segment at a time.
struct Processor {
  Prices prices;
  std::size_t lane = 0;
  bool alone = false;  // It needs every core, so no other lane may run meanwhile.
};

// From one processor to another.
struct Passage {
  double turn = 0;     // What a segment takes longer for following the other's on its lane.
  double latency = 0;  // `latency` and `per_byte` delay a tensor that goes to another lane.
  double per_byte = 0;

  double delay(double bytes) const { return latency + (per_byte * bytes); }
};

struct CostTable {
  TaskGraph graph;
  std::vector<Processor> processors;
  std::vector<std::vector<Passage>> passages;  // By source, then by destination.
  double crowding = 1;  // How many times longer work takes while other work runs beside it.
};

struct Schedule {
  std::vector<std::size_t> order;      // Of all tasks. Each lane takes its own in this order.
  std::vector<std::size_t> processor;  // By task.
};

}  // namespace nnlap
