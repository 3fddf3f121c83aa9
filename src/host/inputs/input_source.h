#pragma once

#include "host/inputs/input_set.h"
#include "host/inputs/role_finder.h"

namespace nnlap {

// The user's tensors, and generated ones for the other inputs.
class InputSource {
 public:
  // Reads the user's files. `interface` must outlive this object.
  InputSource(const Interface& interface, const InputRequest& request, ShapeSetting setting,
              Notices& notices);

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
  ShapeSetting setting_for(std::size_t sample) const;
  std::size_t variety() const;
  bool is_fed(std::size_t input) const;
  bool is_given(std::size_t input) const { return !given_.columns[input].samples.empty(); }
  std::vector<tracing::KnownInput> known_inputs(std::size_t sample,
                                                const SettledShapes& settled) const;
  void append_sample(InputSet& set, const SettledShapes& settled) const;
  void add_origins(InputSet& set) const;
  InputSet without_samples() const;

  const Interface* interface_;
  ShapeSetting setting_;
  std::uint64_t seed_;
  bool one_sample_;
  Given given_;
  std::vector<Feed> feeds_;
  std::int64_t steps_ = 0;
  SettledShapes first_;
  FoundRoles first_roles_;
};

}  // namespace nnlap
