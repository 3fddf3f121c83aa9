#pragma once

#include "host/result/profile.h"

namespace nnlap {

// The time that a row's work takes at the roof. Nothing if the row is too quick for a rate, or if
// it does arithmetic that is not counted, as a softmax does. A kernel of a narrower type than f32
// could only be quicker still.
std::optional<double> time_at_roof(const OperatorTime& row, const Roofline& roofline);

// Gives the profile its roofline, and a share of it to each row whose own roof that is: those that
// multiply in f32, and those that only stream tensors of known types.
void place_under(const Roofline& roofline, Profile& profile);

}  // namespace nnlap
