#pragma once

#include <optional>
#include <vector>

#include "core/base/clock.h"
#include "core/stats/order.h"

// A scenario says when runs start. In the plain scenario each run starts as the last one ends; the
// other scenarios have figures of their own.
namespace nnlap {

struct Scenario {
  std::optional<double> rate;  // Runs a second.
  std::optional<Nanoseconds> delay;
  std::optional<Nanoseconds> sustained;
  std::optional<int> streams;
  bool cold_start = false;

  bool is_paced() const { return rate || delay; }
  bool is_plain() const { return !is_paced() && !sustained && !streams && !cold_start; }
  Nanoseconds period() const { return rate ? static_cast<Nanoseconds>(kSecond / *rate) : 0; }
};

// At a set rate, a run's time counts from when it was due, and its deadline is when the next is.
struct Deadlines {
  std::int64_t missed = 0;
  double service_median = 0;  // Without the lateness.
  double lateness_median = 0;
  double lateness_max = 0;
};

struct Throughput {
  double per_second = 0;
  std::optional<Interval> interval;
};

// One stretch of a sustained measurement.
struct Window {
  Nanoseconds end = 0;  // From the first timed run.
  std::int64_t runs = 0;
  double median = 0;
  double per_second = 0;
  std::optional<double> megahertz;
  std::optional<double> celsius;
};

}  // namespace nnlap
