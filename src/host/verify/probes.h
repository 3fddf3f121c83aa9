#pragma once

#include "host/verify/implementation.h"

namespace nnlap::verify {

// How far a probe's values reach.
enum class Reach : std::uint8_t {
  kUsual,     // As the samples do, or over an input's grid.
  kGentle,    // A quarter of that, towards 0, where a quantised model clips less.
  kIntegers,  // As usual, but integers of unknown use or range vary too.
  kCounts,    // So do flags and lone sizes.
  kSigned,    // From -3 to 3.
  kPixels,    // From 0 to 255.
};

// Makes probes: further inputs for a model, with the shapes of its first sample, on which its
// outputs move. They do not depend on --seed.
class Probes {
 public:
  // `grids` has an entry for each input, to which its real values are kept.
  Probes(const Implementation& model, std::vector<std::optional<Grid>> grids);

  // Whether its probes would be other than the usual ones.
  bool can_reach(Reach reach) const;
  Tensors make(Reach reach, std::size_t index) const;

  // Whether an integer of unknown use or range was generated, and so has one value in every sample.
  bool has_still_integer() const;

  // The sample with its real values on the grids.
  Tensors snapped(Tensors sample) const;

  // The sample with some of its real values moved by one rounding of the arithmetic. Nothing if it
  // has no such values.
  std::optional<Tensors> dithered(Tensors sample, Arithmetic arithmetic) const;

 private:
  bool holds_data(std::size_t input) const;
  bool is_unknown_integer(std::size_t input) const;
  bool is_count(std::size_t input) const;
  Grid range_for(std::size_t input, Reach reach) const;
  HeldTensor make_input(std::size_t input, Reach reach, std::size_t index) const;

  const Interface* interface_;
  const InputSet* inputs_;
  std::vector<std::optional<Grid>> grids_;
};

// Moves some elements by a step or, if that is 0, by this share of themselves.
HeldTensor dither(const TensorSpec& spec, const TensorView& tensor, double step, double rounding);

// By input.
std::vector<std::optional<Grid>> grids_of(const Implementation& model);

}  // namespace nnlap::verify
