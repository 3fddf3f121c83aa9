#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/stats/paired.h"

// What `nnlap tune` adds to a comparison. Indices are of the results.
namespace nnlap {

// A form of the original model. The original itself is one, with no recipe.
struct VariantRecord {
  std::string name;
  std::string recipe;  // In words.
  std::int64_t bytes = 0;
  std::vector<std::string> kept_in_float;  // Operators, by name.
  std::string error;                       // Why it could not be made.
  bool cached = false;
};

// One operator of the chosen variant. Errors are shares of the original's signal.
struct LayerRecord {
  std::string name;
  std::string type;
  std::optional<double> error;  // At its output, with all that came before.
  std::optional<double> loss;   // At the model's outputs, if it alone is quantised.
  std::optional<double> time;   // In float, in nanoseconds.
  bool kept_in_float = false;
};

struct Tuning {
  std::vector<VariantRecord> variants;
  std::vector<std::size_t> variant_of;        // By result.
  std::optional<std::size_t> original;        // On its home engine, with the winner's threads.
  std::optional<RatioEstimate> confirmation;  // The winner's time over that, in fresh rounds.
  std::optional<std::size_t> best_uniform;    // Within the budget, if the winner mixes precisions.
  std::vector<std::size_t> pareto_front;
  std::vector<LayerRecord> layers;
  std::string accuracy_budget;  // In words.
  std::string why_no_winner;

  // What was written; empty if there is no winner.
  std::string model;
  std::string plan;
  std::string recipe;
  std::string vectors;
  std::string report;

  std::int64_t calibration_samples = 0;
  std::int64_t judged_samples = 0;
  std::int64_t resumed = 0;  // Results that an earlier command had measured.
  std::int64_t skipped = 0;  // Steps, for want of time.
  Nanoseconds budget = 0;
  Nanoseconds elapsed = 0;
};

}  // namespace nnlap
