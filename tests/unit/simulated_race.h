#pragma once

#include <cmath>
#include <random>

#include "core/stats/paired.h"

namespace nnlap {

// How a made-up machine disturbs the logarithm of a time.
struct Disturbance {
  const char* name;
  double each_round = 0.01;
  double each_process = 0;
  double persistence = 0;  // How much of one round's disturbance the next keeps.
  double bursts = 0;       // The share of rounds that take half as long again.
};

inline constexpr std::array<Disturbance, 5> kDisturbances{{
    {"independent"},
    {"correlated", 0.02, 0, 0.9},
    {"processes differ", 0.01, 0.01},
    {"bursts", 0.01, 0, 0, 0.2},
    {"all at once", 0.02, 0.01, 0.9, 0.2},
}};

// Times around `centre`, which one process took.
inline std::vector<double> simulate_series(const Disturbance& disturbance, double centre,
                                           int length, std::mt19937_64& random) {
  std::normal_distribution normal;
  const double offset = disturbance.each_process * normal(random);
  double noise = normal(random);
  std::vector<double> times;
  for (int i = 0; i < length; ++i) {
    noise = (disturbance.persistence * noise) +
            (std::sqrt(1 - std::pow(disturbance.persistence, 2)) * normal(random));
    const double burst = std::bernoulli_distribution(disturbance.bursts)(random) ? 1.5 : 1;
    times.push_back(centre * burst * std::exp(offset + (disturbance.each_round * noise)));
  }
  return times;
}

inline RatioEstimate simulate_race(const Disturbance& disturbance, double ratio, int replicates,
                                   double risk, std::mt19937_64& random) {
  Replicates a;
  Replicates b;
  for (int replicate = 0; replicate < replicates; ++replicate) {
    a.push_back(simulate_series(disturbance, 1, 8, random));
    b.push_back(simulate_series(disturbance, ratio, 8, random));
  }
  return *estimate_ratio(a, b, risk);
}

}  // namespace nnlap
