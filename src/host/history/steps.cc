#include "host/history/steps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace nnlap {
namespace {

// A point's misfit is its squared distance from its level, in standard deviations, up to this.
constexpr double kMostMisfit = 12;
// A level in the middle of a series needs at least this many points, and more where spikes are
// common enough to come in a row by chance.
constexpr double kFewestForALevel = 3;
constexpr double kRiskOfSpikesInARow = 0.02;
// A level may be noisier than the series, by one of these factors.
constexpr std::array kWidenings{1.0, 4.0, 16.0};
// A step could as well be at a place that adds no more misfit than this.
constexpr double kPlausibleMisfit = 6;
// The points' own intervals count for this many points in the estimate of the noise.
constexpr double kWeightOfIntervals = 4;
constexpr double kLeastNoise = 0.002;
// The points on each side of a step that tell whether it was sudden.
constexpr std::size_t kPointsBesideAStep = 5;

// Of the normal distribution.
constexpr double kDeviationsIn95 = 1.96;
constexpr double kDeviationsPerMad = 1.4826;
constexpr double kErrorOfMedian = 1.2533;

// Works on logarithms, since noise and changes are both in proportion to the figure.
class StepFinder {
 public:
  StepFinder(std::span<const NightlyValue> series, double threshold)
      : least_step_(std::log1p(threshold)) {
    std::vector<double> spreads;
    for (const auto& [value, reach] : series) {
      logs_.push_back(std::log(value));
      spreads.push_back(std::log1p(reach) / kDeviationsIn95);
    }
    const double usual = median_of(spreads);
    noise_ = estimate_noise(usual);
    for (const double spread : spreads)
      deviations_.push_back(noise_ * std::max(1.0, spread / std::max(usual, noise_)));
  }

  Staircase find() const {
    std::vector<Stretch> stretches = partition();
    merge_the_alike(stretches);
    Staircase found;
    for (std::size_t i = 1; i < stretches.size(); ++i)
      found.steps.push_back(step_between(stretches[i - 1], stretches[i]));
    if (const std::size_t last = logs_.size() - 1; stands_out(last, stretches.back())) {
      stretches.back() = stretch_of(stretches.back().first, last);
      const Stretch alone{last, last + 1, logs_[last], deviations_[last]};
      found.steps.push_back(
          {SeriesStep::Kind::kUnconfirmed, ratio_of(stretches.back(), alone), last, last});
      stretches.push_back(alone);
    }
    for (const Stretch& each : stretches)
      found.levels.push_back({each.first, each.end, std::exp(each.median)});
    return found;
  }

 private:
  struct Stretch {
    std::size_t first;
    std::size_t end;
    double median;
    double error;         // The median's standard error.
    double widening = 1;  // Its scatter over the series' noise.
  };

  // A step or a spike spoils few of the differences between neighbours, so their median ignores it.
  double estimate_noise(double by_intervals) const {
    std::vector<double> moves;
    for (std::size_t i = 1; i < logs_.size(); ++i)
      moves.push_back(std::abs(logs_[i] - logs_[i - 1]));
    std::ranges::sort(moves);
    // Of two middle values the lower is taken, since in a short series the other may be the step.
    const double usual = moves.empty() ? 0 : moves[(moves.size() - 1) / 2];
    const double seen = kDeviationsPerMad * usual / std::numbers::sqrt2;
    const auto count = static_cast<double>(moves.size());
    const double variance =
        (count * seen * seen + kWeightOfIntervals * by_intervals * by_intervals) /
        (count + kWeightOfIntervals);
    // A very steady series would otherwise break up at moves that are too small to matter.
    return std::max({std::sqrt(variance), least_step_ / 5, kLeastNoise});
  }

  // Twice the negative logarithm of the likelihood, so a wider level costs more at its centre.
  double misfit(std::size_t point, double level, double widening = 1) const {
    const double distance = (logs_[point] - level) / (deviations_[point] * widening);
    return std::min((distance * distance) + (widening > 1 ? 2 * std::log(widening) : 0),
                    kMostMisfit);
  }

  double misfit(std::size_t point, const Stretch& stretch) const {
    return misfit(point, stretch.median, stretch.widening);
  }

  bool is_far(std::size_t point, double level) const { return misfit(point, level) >= kMostMisfit; }

  // The misfit that a step must save. It is more than any one point has.
  double price_of_a_step() const {
    constexpr double kPointsAssumedCalm = 10;
    constexpr double kMostSpikes = 0.22;
    double spikes = 0;
    for (std::size_t i = 1; i + 1 < logs_.size(); ++i) {
      const bool is_peak_or_dip = (logs_[i] > logs_[i - 1]) == (logs_[i] > logs_[i + 1]);
      if (is_peak_or_dip && is_far(i, logs_[i - 1]) && is_far(i, logs_[i + 1])) ++spikes;
    }
    const auto count = static_cast<double>(logs_.size());
    // If a share p of the points are far out at random, p (1 - p) of all stand alone.
    const double alone = std::min(spikes / (count + kPointsAssumedCalm), kMostSpikes);
    const double far = (1 - std::sqrt(1 - (4 * alone))) / 2;
    const double by_chance =
        spikes == 0 ? 0 : std::log(kRiskOfSpikesInARow / count) / std::log(far / (1 - far));
    // A level in the middle takes two steps. Its points save a little less than the most.
    return kMostMisfit * (std::max(kFewestForALevel, by_chance) - 1.0 / 3) / 2;
  }

  // The stretches with the least sum of misfits and prices, by Viterbi's algorithm over a grid of
  // levels.
  std::vector<Stretch> partition() const {
    struct Path {
      double level;
      double widening;
      double cost = 0;
      std::size_t since = 0;
    };
    std::vector<double> sorted = logs_;
    std::ranges::sort(sorted);
    std::vector<Path> paths;
    for (const double widening : kWidenings) {
      paths.push_back({sorted.front(), widening});
      for (const double level : sorted) {
        if (level - paths.back().level > widening * noise_ / 4) paths.push_back({level, widening});
      }
    }
    const double price = price_of_a_step();
    std::vector<std::size_t> starts;  // Of the last stretch, if the series ended at each point.
    double least = 0;
    for (std::size_t point = 0; point < logs_.size(); ++point) {
      for (Path& path : paths) {
        if (least + price < path.cost) path = {path.level, path.widening, least + price, point};
        path.cost += misfit(point, path.level, path.widening);
      }
      const Path& best = *std::ranges::min_element(paths, {}, &Path::cost);
      least = best.cost;
      starts.push_back(best.since);
    }
    std::vector<Stretch> stretches;
    for (std::size_t end = logs_.size(); end > 0; end = starts[end - 1])
      stretches.push_back(stretch_of(starts[end - 1], end));
    std::ranges::reverse(stretches);
    return stretches;
  }

  double median_between(std::size_t first, std::size_t end) const {
    return median_of(std::span(logs_).subspan(first, end - first));
  }

  Stretch stretch_of(std::size_t first, std::size_t end) const {
    const double median = median_between(first, end);
    std::vector<double> distances;
    for (std::size_t i = first; i < end; ++i) distances.push_back(std::abs(logs_[i] - median));
    const double scatter = std::max(noise_, kDeviationsPerMad * median_of(distances));
    return {first, end, median, kErrorOfMedian * scatter / std::sqrt(end - first),
            scatter / noise_};
  }

  static double reach_of_difference(const Stretch& a, const Stretch& b) {
    return kDeviationsIn95 * std::hypot(a.error, b.error);
  }

  // The closest neighbours go first, so that small moves in one direction add up to a step.
  void merge_the_alike(std::vector<Stretch>& stretches) const {
    while (stretches.size() > 1) {
      std::pair closest(std::numeric_limits<double>::infinity(), stretches.begin());
      for (auto a = stretches.begin(); a + 1 != stretches.end(); ++a) {
        const double needed = std::max(least_step_, reach_of_difference(a[0], a[1]));
        closest = std::min(closest, std::pair(std::abs(a[1].median - a[0].median) / needed, a));
      }
      const auto [share_of_needed, earlier] = closest;
      if (share_of_needed > 1) return;
      *earlier = stretch_of(earlier[0].first, earlier[1].end);
      stretches.erase(earlier + 1);
    }
  }

  static RatioEstimate ratio_of(const Stretch& a, const Stretch& b) {
    const double ratio = std::exp(b.median - a.median);
    const double reach = std::exp(reach_of_difference(a, b));
    return {ratio, Interval{ratio / reach, ratio * reach}};
  }

  SeriesStep step_between(const Stretch& a, const Stretch& b) const {
    SeriesStep step{.estimate = ratio_of(a, b), .earliest = b.first, .latest = b.first};
    double added = 0;
    for (std::size_t point = b.first - 1; point > a.first; --point) {
      added += misfit(point, b) - misfit(point, a);
      if (added > kPlausibleMisfit) break;
      step.earliest = point;
    }
    added = 0;
    for (std::size_t point = b.first; point + 1 < b.end; ++point) {
      added += misfit(point, a) - misfit(point, b);
      if (added > kPlausibleMisfit) break;
      step.latest = point + 1;
    }
    const double nearby =
        median_between(b.first, std::min(b.end, b.first + kPointsBesideAStep)) -
        median_between(a.end - std::min(a.end - a.first, kPointsBesideAStep), a.end);
    if (nearby / (b.median - a.median) < 0.5) step.kind = SeriesStep::Kind::kGradual;
    return step;
  }

  bool stands_out(std::size_t last, const Stretch& stretch) const {
    if (last == stretch.first) return false;
    // The level may be drifting, so the point must also be far from those just before it.
    const std::size_t recent = last - std::min(last - stretch.first, kPointsBesideAStep);
    return std::ranges::all_of(std::array{stretch.first, recent}, [&](std::size_t first) {
      const double level = median_between(first, last);
      return misfit(last, level, stretch.widening) >= kMostMisfit &&
             std::abs(logs_[last] - level) > least_step_;
    });
  }

  double least_step_;
  double noise_ = 0;  // The usual standard deviation of a point.
  std::vector<double> logs_;
  std::vector<double> deviations_;  // More for a point whose interval is unusually wide.
};

}  // namespace

Staircase find_steps(std::span<const NightlyValue> series, double threshold) {
  return series.empty() ? Staircase{} : StepFinder(series, threshold).find();
}

}  // namespace nnlap
