#pragma once

namespace nnlap {

// Whether another hardware thread seems to be using this thread's physical core. Such a neighbour
// can halve an engine's speed for many seconds, and inside a virtual machine no counter of the
// kernel's shows it.
//
// The probe times a loop that keeps the core's issue ports full and touches no memory. A neighbour
// whose work varies makes those times scatter. A steady one, on x86-64, shows against a second loop
// that it cannot slow. The probe says nothing of shared caches, of memory, or of other cores.
//
// It takes about 100 µs, too short for the clock frequency to change much under it.
bool is_core_shared();

}  // namespace nnlap
