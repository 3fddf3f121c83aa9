#pragma once

#include <exception>
#include <optional>

#include "core/base/clock.h"

namespace nnlap {

// Thrown out of a wait once the user has asked to stop.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

// Turns SIGINT, SIGTERM or SIGHUP into Interrupted, so that what was measured can be reported.
// Further signals end the process only once it has had five seconds for that.
void catch_interrupts();

// The signal that was caught, or 0.
int interrupting_signal();

// Waits until `descriptor` can be read, or throws Interrupted. False if `patience` ran out first,
// as it always does for -1.
bool wait_until_readable(int descriptor, std::optional<Nanoseconds> patience = std::nullopt);

}  // namespace nnlap
