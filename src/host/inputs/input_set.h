#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/model.h"
#include "core/plan/plan.h"
#include "host/inputs/dataset.h"
#include "host/inputs/feeds.h"
#include "host/inputs/given.h"
#include "host/inputs/roles.h"
#include "host/inputs/shapes.h"

// The inputs module makes the tensors that a model runs on, and saves tensors again. It resolves a
// request's selectors against a model's ports (ports.h), and needs no engine.
//
// For each ShapeSetting from expand_sweeps (shapes.h):
//   1. construct an InputSource (input_source.h), which reads the given tensors and checks them;
//   2. call make(), which generates the other inputs from the seed;
//   3. if may_grow(), run the model once and call make() again with the shapes of its outputs.
// A Dumper (dump.h) writes inputs or outputs in the formats that step 1 reads.
namespace nnlap {

struct InputRequest {
  std::vector<TensorRequest> values;
  std::vector<FeedRequest> feeds;
  std::optional<std::int64_t> steps;
  ImageOptions image;
  std::uint64_t seed = 0;
  bool one_sample = false;  // Generate no more, however small it is.

  // Accuracy reads the whole dataset, so the timed runs and the check hold only a part of it.
  bool holds_few = false;
  std::filesystem::path tokenizer;  // The model's tokenizer.json, if it has one.
};

class RoleFinder;

// A model's edges, which is all that making inputs for it needs.
struct Interface {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::shared_ptr<const RoleFinder> role_finder;

  Ports input_ports() const { return {Side::kInput, inputs}; }
  Ports output_ports() const { return {Side::kOutput, outputs}; }
};

struct InputOrigin {
  static constexpr std::string_view kGenerated = "generated";

  std::string source;   // "generated", "literal" or a path.
  std::string detail;   // For a generated input, what its values are.
  std::string assumed;  // For a generated setting, its value as --input takes it.
  InputRole role;       // In the first sample.
};

// All that the runs of one measurement take.
struct InputSet {
  std::vector<std::vector<HeldTensor>> samples;  // Taken in turn; each has a tensor for each input.
  std::vector<InputOrigin> origins;              // By input.
  std::size_t given_samples = 0;
  std::shared_ptr<const Dataset> dataset;  // Null if nothing was given. `samples` are a part of it.
  std::vector<Feed> feeds;
  std::int64_t steps = 0;  // The length of a fed sequence.
  bool grows = false;      // Each step of a sequence has larger inputs than the last.

  std::vector<Shape> first_shapes() const;
  bool shapes_vary() const;
  bool has_generated() const;
  bool is_given(std::size_t input) const;
};

}  // namespace nnlap
