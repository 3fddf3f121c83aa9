#pragma once

#include "base/clock.h"

namespace nnlap {

// Evidence of whether another hardware thread is using this thread's physical core. Such a
// neighbour can halve an engine's speed for many seconds, and inside a virtual machine no counter
// of the kernel's shows it.
//
// The probe times a loop that keeps the core's issue ports full and touches no memory. With the
// core to itself, the loop takes the same time again and again; with a neighbour, its time follows
// what the neighbour does. It says nothing of shared caches, of memory, or of other cores.
struct CoreProbe {
  bool shared = false;
  Nanoseconds fastest = 0;
  Nanoseconds typical = 0;
};

// Takes about 50 µs, too short for the clock frequency to change much under it.
CoreProbe probe_core();

}  // namespace nnlap
