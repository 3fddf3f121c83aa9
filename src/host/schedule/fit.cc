#include "host/schedule/fit.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace nnlap {
namespace {

constexpr int kSweeps = 500;

// How far a figure may be out, as a share of itself.
constexpr double kErrorOfSegment = 0.03;
constexpr double kErrorOfTask = 0.25;
constexpr double kErrorOfCut = 1.5;

// The same, in average tasks: for any figure, and for what one tensor's cut costs beyond the rule.
constexpr double kLeastError = 0.02;
constexpr double kErrorOfOneTensor = 0.3;

// Non-negative least squares by coordinate descent. Each unknown is pulled towards its guess.
class Equations {
 public:
  std::size_t add_unknown(double guess, double error) {
    unknowns_.push_back({guess, 1 / (error * error), guess});
    return unknowns_.size() - 1;
  }
  std::size_t count() const { return unknowns_.size(); }

  void begin_equation(double total, double error) {
    residuals_.push_back(total / error);
    error_ = error;
  }

  void add_term(std::size_t unknown, double factor = 1) {
    unknowns_[unknown].terms.emplace_back(residuals_.size() - 1, factor / error_);
    residuals_.back() -= unknowns_[unknown].value * factor / error_;
  }

  void solve() {
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (auto& [guess, pull, value, terms] : unknowns_) {
        if (terms.empty()) continue;
        double slope = pull * (guess - value);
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

 private:
  struct Unknown {
    double guess = 0;
    double pull = 0;
    double value = 0;
    std::vector<std::pair<std::size_t, double>> terms;
  };

  std::vector<Unknown> unknowns_;
  std::vector<double> residuals_;
  double error_ = 1;
};

// What it costs for tensors to enter a segment, or to leave one: a multiple of the guesses, and
// something more for each.
struct CutUnknowns {
  const std::vector<double>* guesses;
  std::size_t factor;
  std::size_t extras;
};

struct BackendUnknowns {
  std::size_t tasks;
  std::size_t call;
  CutUnknowns take;
  CutUnknowns give;
  std::size_t turns;  // From each backend to this one.
};

// Of each task where it is quickest, so that one very slow backend does not set the scale.
double average_task_of(const PriceList& guesses, std::size_t tasks) {
  double sum = std::numeric_limits<double>::min();
  for (std::size_t task = 0; task < tasks; ++task) {
    double least = kUnsupported;
    for (const Prices& prices : guesses.prices) least = std::min(least, prices.task[task]);
    if (least != kUnsupported) sum += least;
  }
  return sum / static_cast<double>(tasks);
}

class Fitter {
 public:
  Fitter(const TaskGraph& graph, const PriceList& guesses)
      : graph_(&graph), average_task_(average_task_of(guesses, graph.size())) {
    for (const Prices& prices : guesses.prices) {
      const std::size_t tasks = equations_.count();
      for (const double time : prices.task) add_unknown(time, kErrorOfTask);
      BackendUnknowns own{tasks, add_unknown(prices.call, kErrorOfCut), add_cut(prices.take),
                          add_cut(prices.give), equations_.count()};
      for (const std::vector<double>& from : guesses.turns)
        add_unknown(from[unknowns_.size()], kErrorOfCut);
      unknowns_.push_back(own);
    }
  }

  void add(const Observation& seen) {
    const BackendUnknowns& own = unknowns_[seen.backend];
    equations_.begin_equation(seen.time, error_of(seen.time, kErrorOfSegment));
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
    add_terms(own.take, taken);
    add_terms(own.give, given);
  }

  PriceList solve() {
    equations_.solve();
    PriceList fitted{{}, std::vector<std::vector<double>>(unknowns_.size())};
    for (const BackendUnknowns& own : unknowns_) {
      Prices& prices = fitted.prices.emplace_back(
          Prices{{}, cut_prices(own.take), cut_prices(own.give), equations_.value(own.call)});
      for (std::size_t task = 0; task < graph_->size(); ++task)
        prices.task.push_back(equations_.value(own.tasks + task));
      for (std::size_t from = 0; from < unknowns_.size(); ++from)
        fitted.turns[from].push_back(equations_.value(own.turns + from));
    }
    return fitted;
  }

 private:
  double error_of(double time, double share) const {
    return (share * time) + (kLeastError * average_task_);
  }

  std::size_t add_unknown(double guess, double share) {
    return equations_.add_unknown(guess, error_of(guess, share));
  }

  CutUnknowns add_cut(const std::vector<double>& guesses) {
    const CutUnknowns cut{&guesses, equations_.add_unknown(1, kErrorOfCut), equations_.count()};
    while (equations_.count() < cut.extras + guesses.size())
      equations_.add_unknown(0, kErrorOfOneTensor * average_task_);
    return cut;
  }

  void add_terms(CutUnknowns cut, const std::set<std::size_t>& tensors) {
    double guess = 0;
    for (const std::size_t tensor : tensors) {
      equations_.add_term(cut.extras + tensor);
      guess += (*cut.guesses)[tensor];
    }
    equations_.add_term(cut.factor, guess);
  }

  std::vector<double> cut_prices(CutUnknowns cut) const {
    std::vector<double> prices;
    for (const double guess : *cut.guesses)
      prices.push_back((guess * equations_.value(cut.factor)) +
                       equations_.value(cut.extras + prices.size()));
    return prices;
  }

  const TaskGraph* graph_;
  double average_task_;
  Equations equations_;
  std::vector<BackendUnknowns> unknowns_;
};

}  // namespace

PriceList fit_prices(const TaskGraph& graph, const PriceList& guesses,
                     std::span<const Observation> observations) {
  Fitter fitter(graph, guesses);
  for (const Observation& seen : observations) fitter.add(seen);
  return fitter.solve();
}

}  // namespace nnlap
