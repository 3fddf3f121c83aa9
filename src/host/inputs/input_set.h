#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/plan/plan.h"
#include "host/inputs/feeds.h"
#include "host/inputs/given.h"
#include "host/inputs/roles.h"
#include "host/inputs/shapes.h"

// The inputs module makes the tensors that a model runs on, and saves tensors again. It resolves a
// request's selectors against a model's ports (ports.h), and needs no engine.
//
// For each ShapeSetting from expand_sweeps (shapes.h):
//   1. construct an InputSource, which reads the given tensors and refuses any that do not fit;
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
};

// A model's edges, which is all that making inputs for it needs.
struct Interface {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::vector<InputRole> roles;  // By input.

  Ports input_ports() const { return {Side::kInput, inputs}; }
  Ports output_ports() const { return {Side::kOutput, outputs}; }
};

struct InputOrigin {
  std::string source;  // "generated", "literal" or a path.
  std::string detail;  // For a generated input, what its values are.
};

// All that the runs of one measurement take.
struct InputSet {
  std::vector<std::vector<HeldTensor>> samples;  // Taken in turn; each has a tensor for each input.
  std::vector<InputOrigin> origins;              // By input.
  std::size_t given_samples = 0;
  std::vector<Feed> feeds;
  std::int64_t steps = 0;  // The length of a fed sequence.
  bool grows = false;      // Each step of a sequence has larger inputs than the last.

  std::vector<Shape> first_shapes() const;
  bool shapes_vary() const;
  bool has_generated() const;
  bool is_given(std::size_t input) const;
};

// The user's tensors, and generated ones for the other inputs.
class InputSource {
 public:
  // Reads the user's files. `interface` must outlive this object.
  InputSource(const Interface& interface, const InputRequest& request, ShapeSetting setting,
              Notices& notices);

  InputSet make() const;

  // Whether a fed input has a free dimension, so that only a run can tell if it grows.
  bool may_grow() const;

  // As make(), given the shapes of the outputs of its first run. Where a fed input grows, the other
  // inputs follow it step by step, as a decoder's mask and positions follow its cache.
  InputSet make(std::span<const Shape> first_output_shapes) const;

 private:
  ShapeSetting setting_for(std::size_t sample) const;
  std::size_t variety() const;
  bool is_fed(std::size_t input) const;
  bool is_given(std::size_t input) const { return !given_.columns[input].samples.empty(); }
  void append_sample(InputSet& set, const SettledShapes& settled) const;
  InputSet without_samples() const;
  void report_assumptions(Notices& notices) const;

  const Interface* interface_;
  ShapeSetting setting_;
  std::uint64_t seed_;
  bool one_sample_;
  Given given_;
  std::vector<Feed> feeds_;
  std::int64_t steps_ = 0;
  SettledShapes first_;
};

}  // namespace nnlap
