// Runs the measuring loop on a session that does nothing. Prints the nanoseconds that each turn of
// the loop takes, those of them that are inside the timed region, and those of a turn with tracing
// on.

#include "core/stats/order.h"
#include "device/runner/loop.h"

namespace {

class Idle final : public nnlap::Session {
 public:
  void prepare(const nnlap::InputShapes& /*shapes*/) override {}
  void set_input(std::size_t /*index*/, const nnlap::TensorView& /*tensor*/) override {}
  void run() override {}
  nnlap::TensorView output(std::size_t /*index*/) override { return {}; }
  nnlap::EffectiveSettings settings() override { return {}; }
  void start_profile() override {}
  nnlap::KernelProfile finish_profile() override { return {}; }
};

constexpr std::int64_t kRuns = 16'384;

struct Loop {
  explicit Loop(std::size_t trace_capacity) : trace(trace_capacity) {}

  void run() {
    const nnlap::Nanoseconds start = nnlap::now();
    const auto block = nnlap::run_block(stream, {kRuns, nnlap::kSecond});
    turns.push_back(static_cast<double>(nnlap::now() - start) / kRuns);
    timed.insert(timed.end(), block.times.begin(), block.times.end());
    trace.take();
  }

  Idle session;
  nnlap::TraceBuffer trace;
  nnlap::Stream stream{&session, {session, {{.files = {"/dev/null"}, .samples = 1}}}, &trace};
  std::vector<double> turns;
  std::vector<double> timed;
};

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  Loop plain(0);
  Loop traced(kRuns);
  for (int round = 0; round < 200; ++round) {
    plain.run();
    traced.run();
  }
  using nnlap::median_of;
  fmt::print("{} {} {}\n", median_of(plain.turns), median_of(plain.timed), median_of(traced.turns));
}
