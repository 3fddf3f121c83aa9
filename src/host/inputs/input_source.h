#pragma once

#include "host/inputs/given_samples.h"
#include "host/inputs/input_set.h"
#include "host/inputs/role_finder.h"

namespace nnlap {

// The user's tensors, and generated ones for the other inputs.
class InputSource {
 public:
  // Reads the user's files, of which `labels` is not a sample.
  InputSource(Interface interface, const InputRequest& request, ShapeSetting setting,
              const std::filesystem::path& labels, Notices& notices);

  InputSet make() const;

  // Refuses shapes at which an empty input leaves nothing to compute.
  void require_work() const;

  // Whether a fed input has a free dimension, so that only a run can tell if it grows.
  bool may_grow() const;

  // As make(), given the shapes of the outputs of its first run. Where a fed input grows, the other
  // inputs follow it step by step, as a decoder's mask and positions follow its cache. A fed input
  // whose output is empty keeps its value.
  InputSet make(std::span<const Shape> first_output_shapes) const;

 private:
  class WholeDataset;

  GivenTensors held_at(std::size_t sample) const;
  ShapeSetting setting_for(const GivenTensors& given) const;
  std::size_t variety() const;
  bool is_fed(std::size_t input) const;
  bool is_given(std::size_t input) const { return !held_.given.columns[input].samples.empty(); }
  bool is_all_given() const;
  std::vector<tracing::KnownInput> known_inputs(const GivenTensors& given,
                                                const SettledShapes& settled) const;
  std::vector<InputRole> roles_for(const GivenTensors& given, const SettledShapes& settled) const;
  bool may_repeat(const InputRole& role) const;
  void append_sample(InputSet& set, const SettledShapes& settled) const;
  void add_origins(InputSet& set) const;
  InputSet without_samples() const;

  Interface interface_;
  ShapeSetting setting_;
  std::uint64_t seed_;
  bool one_sample_;
  std::shared_ptr<const GivenSamples> all_;
  HeldSamples held_;
  std::vector<Feed> feeds_;
  std::int64_t steps_ = 0;
  SettledShapes first_;
  FoundRoles first_roles_;
};

}  // namespace nnlap
