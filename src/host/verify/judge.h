#pragma once

#include "host/result/verdicts.h"
#include "host/verify/evidence.h"

namespace nnlap::verify {

// In the reason of a difference that no accuracy budget excuses.
inline constexpr std::string_view kLoneNanWords = "NaN or infinite on one side only";

// Why a tensor is unchecked, which decides what further evidence could help.
enum class Doubt : std::uint8_t {
  kNone,
  kStill,     // It does not move enough from one input to another to show a fault.
  kNan,       // In every sample.
  kFixed,     // It passes, but as a constant, which vouches for no other output.
  kInherent,  // It is random, or not a plain tensor.
};

struct Judgement : OutputAgreement {
  Doubt doubt = Doubt::kNone;
  std::size_t samples = 0;
  bool is_real = false;  // Of amounts, and not of labels.

  bool differs() const { return status == Agreement::kDiffers; }
  bool passes() const { return status == Agreement::kPass; }

  // Takes over another's status, and the reason for it.
  void adopt_verdict(const Judgement& other);

  // Any difference stands. Otherwise one batch that passes makes up for those that could not tell.
  void merge_verdict(const Judgement& next);
  void merge_figures(const Judgement& next);
};

// A tensor differs if its error is beyond the limits, and passes only if its foils would have been.
// The judgement's `sample` is a place in the batch, which must not be empty.
Judgement judge(const Evidence& evidence, const Leeway& leeway);

}  // namespace nnlap::verify
