#include "host/schedule/fit.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace nnlap {
namespace {

constexpr int kSweeps = 4000;

// How far a segment's time is trusted, as a share of itself and of an average task's.
constexpr double kRelativeNoise = 0.03;
constexpr double kLeastNoise = 0.01;

// The likely sizes of the unknowns, in average tasks.
constexpr double kLikelyCut = 1;
constexpr double kLikelyOwnPartOfCut = 0.3;
constexpr double kLikelyTurn = 2;

// Non-negative least squares by coordinate descent. Each unknown is pulled gently towards 0.
class Equations {
 public:
  // Returns the first of `count` new unknowns.
  std::size_t add_unknowns(std::size_t count, double likely_size) {
    unknowns_.resize(unknowns_.size() + count, {1 / (likely_size * likely_size)});
    return unknowns_.size() - count;
  }

  void begin_equation(double total, double noise) {
    residuals_.push_back(total / noise);
    noise_ = noise;
  }

  void add_term(std::size_t unknown, double factor = 1) {
    unknowns_[unknown].terms.emplace_back(residuals_.size() - 1, factor / noise_);
  }

  void solve() {
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (auto& [pull, value, terms] : unknowns_) {
        if (terms.empty()) continue;
        double slope = -pull * value;
        double curvature = pull;
        for (const auto& [equation, factor] : terms) {
          slope += factor * residuals_[equation];
          curvature += factor * factor;
        }
        const double step = std::max(slope / curvature, -value);
        value += step;
        for (const auto& [equation, factor] : terms) residuals_[equation] -= factor * step;
      }
    }
  }

  double value(std::size_t unknown) const { return unknowns_[unknown].value; }
  bool appears(std::size_t unknown) const { return !unknowns_[unknown].terms.empty(); }

 private:
  struct Unknown {
    double pull = 0;
    double value = 0;
    std::vector<std::pair<std::size_t, double>> terms;
  };

  std::vector<Unknown> unknowns_;
  std::vector<double> residuals_;
  double noise_ = 1;
};

// What it costs for tensors to enter a segment, or to leave one.
struct CutUnknowns {
  std::size_t per_byte;
  std::size_t own_parts;
};

struct BackendUnknowns {
  std::size_t tasks;
  std::size_t call;
  CutUnknowns take;
  CutUnknowns give;
  std::size_t turns;  // From each backend to this one.
};

class Fitter {
 public:
  Fitter(const TaskGraph& graph, std::size_t backends, double average_task)
      : graph_(&graph), average_task_(average_task) {
    double average_bytes = 1;
    for (const TaskGraph::Tensor& tensor : graph.tensors())
      average_bytes += tensor.bytes / static_cast<double>(graph.tensors().size());
    const auto add = [&](std::size_t count, double likely) {
      return equations_.add_unknowns(count, likely * average_task);
    };
    const auto add_cut = [&] {
      return CutUnknowns{add(1, kLikelyCut / average_bytes),
                         add(graph.tensors().size(), kLikelyOwnPartOfCut)};
    };
    while (unknowns_.size() < backends)
      unknowns_.push_back({add(graph.size(), kUnsupported), add(1, kLikelyCut), add_cut(),
                           add_cut(), add(backends, kLikelyTurn)});
  }

  void add(const Observation& seen) {
    const BackendUnknowns& own = unknowns_[seen.backend];
    // The errors of many tasks partly cancel.
    equations_.begin_equation(seen.time,
                              (kRelativeNoise * seen.time / std::sqrt(seen.tasks.size())) +
                                  (kLeastNoise * average_task_));
    equations_.add_term(own.call);
    if (seen.after && *seen.after != seen.backend) equations_.add_term(own.turns + *seen.after);

    const auto is_outside = [&](std::size_t task) {
      return !std::ranges::binary_search(seen.tasks, task);
    };
    std::set<std::size_t> taken;
    std::set<std::size_t> given;
    for (const std::size_t task : seen.tasks) {
      equations_.add_term(own.tasks + task);
      for (const std::size_t tensor : graph_->inputs(task)) {
        if (is_outside(graph_->tensors()[tensor].producer)) taken.insert(tensor);
      }
      for (const std::size_t tensor : graph_->outputs(task)) {
        if (std::ranges::any_of(graph_->tensors()[tensor].consumers, is_outside))
          given.insert(tensor);
      }
    }
    add_cut(own.take, taken);
    add_cut(own.give, given);
  }

  FittedPrices solve() {
    equations_.solve();
    FittedPrices fitted{{}, std::vector<std::vector<double>>(unknowns_.size())};
    for (const BackendUnknowns& own : unknowns_) {
      Prices& prices = fitted.prices.emplace_back(
          Prices{{}, cut_prices(own.take), cut_prices(own.give), equations_.value(own.call)});
      for (std::size_t task = own.tasks; task < own.tasks + graph_->size(); ++task)
        prices.task.push_back(equations_.appears(task) ? equations_.value(task) : kUnsupported);
      for (std::size_t from = 0; from < unknowns_.size(); ++from)
        fitted.turns[from].push_back(equations_.value(own.turns + from));
    }
    return fitted;
  }

 private:
  void add_cut(CutUnknowns cut, const std::set<std::size_t>& tensors) {
    double bytes = 0;
    for (const std::size_t tensor : tensors) {
      equations_.add_term(cut.own_parts + tensor);
      bytes += graph_->tensors()[tensor].bytes;
    }
    equations_.add_term(cut.per_byte, bytes);
  }

  std::vector<double> cut_prices(CutUnknowns cut) const {
    std::vector<double> prices;
    for (const TaskGraph::Tensor& tensor : graph_->tensors())
      prices.push_back((tensor.bytes * equations_.value(cut.per_byte)) +
                       equations_.value(cut.own_parts + prices.size()));
    return prices;
  }

  const TaskGraph* graph_;
  double average_task_;
  Equations equations_;
  std::vector<BackendUnknowns> unknowns_;
};

}  // namespace

FittedPrices fit_prices(const TaskGraph& graph, std::size_t backends,
                        std::span<const Observation> observations) {
  // A geometric mean, so that one very slow backend does not set the scale.
  double log_of_average = 0;
  for (const Observation& seen : observations)
    log_of_average += std::log1p(seen.time / static_cast<double>(seen.tasks.size())) /
                      static_cast<double>(observations.size());
  Fitter fitter(graph, backends, std::exp(log_of_average));
  for (const Observation& seen : observations) fitter.add(seen);
  return fitter.solve();
}

}  // namespace nnlap
