#pragma once

#include <deque>

#include "host/result/tuning.h"
#include "host/variants/maker.h"
#include "host/workload/open_model.h"

namespace nnlap {

// The original model, or a form of it that a recipe made.
struct Variant {
  VariantRecord record;
  std::optional<Recipe> recipe;  // Nothing for the original.
  std::vector<std::size_t> in_float;
  std::string recipe_json;

  // Absent if it could not be made or opened; the record says why.
  std::optional<OpenModel> model;
  std::optional<Setup> setup;
  Description blank;
  bool changes_ports = false;  // An input or an output has another type than the original's.

  bool is_lossless() const { return !recipe || recipe->is_lossless; }
};

// The original and its variants, all set up on the same samples.
class VariantSet {
 public:
  // Opens the request's model, and sets some of the samples aside for calibration. Both arguments
  // must outlive this object.
  VariantSet(Runner& runner, const RunRequest& request);

  Variant& original() { return variants_.front(); }
  const std::deque<Variant>& all() const { return variants_; }
  VariantMaker& maker() { return *maker_; }

  // Indices into the dataset, with none that calibrates. Empty if there are too few to divide.
  const std::vector<std::size_t>& judged_samples() const { return judged_; }
  std::size_t calibration_count() const { return calibration_.size(); }

  // If the file equals an earlier variant's, that variant is returned.
  Variant& make(const Recipe& recipe, std::span<const OperatorError> in_float, Nanoseconds limit);

 private:
  void divide_samples(InputSet& inputs);
  void open(Variant& variant, const std::filesystem::path& path);

  Runner* runner_;
  const RunRequest* request_;
  std::deque<Variant> variants_;
  std::vector<Tensors> calibration_;
  std::vector<std::size_t> judged_;
  std::optional<VariantMaker> maker_;
};

}  // namespace nnlap
