#pragma once

namespace nnlap {

// The most f32 operations a second that this many threads do together, on the CPUs that the process
// may use, with the widest fused multiply-add that the CPU has. A multiply-add counts as two. It
// takes a tenth of a second, and throws on a CPU that has no such instruction.
double measure_peak_rate(int threads);

}  // namespace nnlap
