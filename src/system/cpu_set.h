#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nnlap {

// CPU numbers, ascending.
using CpuSet = std::vector<int>;

// The CPUs on which this thread may run.
CpuSet allowed_cpus();

// Pins this thread, and every thread that it starts afterwards.
void pin_to(const CpuSet& cpus);
[[nodiscard]] bool try_to_pin(const CpuSet& cpus);

// Moves this thread to one of them if it may, but does not hold it there.
void move_to(const CpuSet& cpus);

// Resolves "4-7", "0,2", "0xf0", "big" or "little" among `available`.
CpuSet select_cpus(std::string_view request, const CpuSet& available);

// "0-3,6".
std::string format_cpus(std::span<const int> cpus);

}  // namespace nnlap
