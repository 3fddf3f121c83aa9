#pragma once

#include <cstddef>

namespace nnlap {

// The bound that Student's t exceeds, in either direction, with probability `risk`.
double student_bound(std::size_t degrees_of_freedom, double risk);

}  // namespace nnlap
