#include "host/measure/testbed.h"

namespace nnlap {
namespace {

class SystemClock : public Clock {
 public:
  Nanoseconds now() override { return nnlap::now(); }
  void sleep(Nanoseconds duration) override { wait_until_readable(-1, duration); }
};

}  // namespace

Clock& system_clock() {
  static SystemClock clock;
  return clock;
}

LiveSession RunnerTestbed::open(const Candidate& candidate) { return candidate.open(candidate); }

std::optional<double> RunnerTestbed::read_celsius() {
  return runner_->ask(protocol::ReadTemperature{}).celsius;
}

Nanoseconds RunnerTestbed::host_cpu_time() {
  return runner_->address().is_local() ? process_cpu_time() : 0;
}

}  // namespace nnlap
