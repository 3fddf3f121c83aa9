#include "core/stats/robust_centre.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "core/stats/order.h"

namespace nnlap {
namespace {

// A value this many median deviations from the centre has half of its weight.
constexpr double kHalfWeightAt = 1.5;
// A cluster that lies apart as a whole is no wild value: a process may be slow for its whole life.
// So the scale also reaches this share of the clusters.
constexpr double kClustersInReach = 0.85;
constexpr int kMostSteps = 50;
constexpr double kConverged = 1e-3;  // Of the scale.

// Iteratively reweighted least squares.
double locate_centre(std::span<const WeightedValue> values, double centre, double scale,
                     std::optional<std::size_t> left_out) {
  for (int step = 0; step < kMostSteps; ++step) {
    double pull = 0;
    double weights = 0;
    for (const auto& [value, weight, cluster] : values) {
      if (cluster == left_out) continue;
      const double distance = (value - centre) / scale;
      const double share = weight / (1 + (distance * distance));
      pull += share * distance;
      weights += share;
    }
    centre += scale * pull / weights;
    if (std::abs(pull) < kConverged * weights) break;
  }
  return centre;
}

double cluster_deviation(std::span<const WeightedValue> values, double median) {
  std::vector<std::vector<double>> clusters(values.back().cluster + 1);
  for (const WeightedValue& each : values) clusters[each.cluster].push_back(each.value);
  std::vector<double> deviations;
  for (std::vector<double>& cluster : clusters)
    deviations.push_back(std::abs(quantile(cluster, 0.5) - median));
  return quantile(deviations, kClustersInReach);
}

}  // namespace

Centre robust_centre(std::span<const WeightedValue> values) {
  constexpr double kLeastScale = 1e-9;
  std::vector<double> scratch;
  for (const WeightedValue& each : values) scratch.push_back(each.value);
  const double median = quantile(scratch, 0.5);
  for (double& value : scratch) value = std::abs(value - median);
  const double scale = kHalfWeightAt * std::max({kLeastScale, quantile(scratch, 0.5),
                                                 cluster_deviation(values, median)});
  const double centre = locate_centre(values, median, scale, std::nullopt);

  std::vector<double> without(values.back().cluster + 1);
  for (std::size_t cluster = 0; cluster < without.size(); ++cluster)
    without[cluster] = locate_centre(values, centre, scale, cluster);
  const auto count = static_cast<double>(without.size());
  const double mean = std::reduce(without.begin(), without.end()) / count;
  double squares = 0;
  for (const double value : without) squares += (value - mean) * (value - mean);
  return {centre, std::sqrt(squares * (count - 1) / count)};
}

}  // namespace nnlap
