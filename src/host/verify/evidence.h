#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/tensor/shared_tensor.h"
#include "core/tensor/tensor_spec.h"

// What the check knows of one tensor when it judges it. docs/checking.md defines the terms.
namespace nnlap::verify {

using Tensors = std::vector<HeldTensor>;

// What a tensor of probabilities comes straight from.
enum class Squashing : std::uint8_t { kNone, kSigmoid, kSoftmax };

// What a tensor's elements stand for, as far as its graph tells.
struct Coding {
  TensorSpec spec;
  double step = 0;  // Between neighbouring real values, if it was ever quantised.
  Squashing squashing = Squashing::kNone;

  // Whether elements of this type are amounts, which may be a little off, or else labels.
  bool is_real(ElementType type) const { return is_float(type) || (is_integer(type) && step > 0); }

  // The real values of the elements from `first` on.
  void read(const TensorView& tensor, std::int64_t first, std::span<double> reals) const;
};

// The real values of all the elements. With no spec, an integer stands for itself.
std::vector<double> reals_in(const TensorView& tensor, const TensorSpec& spec = {});

// Each list has an entry for each sample of a batch, or is empty.
struct Evidence {
  Coding ours;
  Coding theirs;  // Of the reference, its foils and its dithered runs.
  Tensors actual;
  Tensors reference;
  Tensors foils;     // The reference's tensor for some other input.
  Tensors dithered;  // The reference's tensor for this input moved by a rounding.
};

// The coarsest that either side computes in, from the finest on.
enum class Arithmetic : std::uint8_t {
  kSingle,
  kHalf,
  kBrainFloat,
  kQuantized,    // Both sides, with the same scales.
  kRequantized,  // One side alone, or each in its own way.
};

struct Leeway {
  Arithmetic arithmetic = Arithmetic::kSingle;
  std::optional<double> tolerance;
};

// Each sample's neighbour.
Tensors foils_within(Tensors reference);

}  // namespace nnlap::verify
