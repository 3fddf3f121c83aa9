// Runs the measuring loop on a session that does nothing. Prints the nanoseconds that each turn of
// the loop takes, and those of them that are inside the timed region.

#include "runner/loop.h"
#include "stats/order.h"

namespace {

class Idle final : public nnlap::Session {
 public:
  void prepare(const nnlap::InputShapes& /*shapes*/) override {}
  void set_input(std::size_t /*index*/, const nnlap::TensorView& /*tensor*/) override {}
  void run() override {}
  nnlap::TensorView output(std::size_t /*index*/) override { return {}; }
  nnlap::EffectiveSettings settings() override { return {}; }
};

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  constexpr std::int64_t kRuns = 16'384;
  Idle session;
  nnlap::InputRotation inputs(session, {.samples = {{}}});
  std::vector<double> turns;
  std::vector<double> timed;
  for (int round = 0; round < 200; ++round) {
    const nnlap::Nanoseconds start = nnlap::now();
    const auto block = nnlap::run_block(session, inputs, {kRuns, nnlap::kSecond});
    turns.push_back(static_cast<double>(nnlap::now() - start) / kRuns);
    timed.insert(timed.end(), block.times.begin(), block.times.end());
  }
  fmt::print("{} {}\n", nnlap::median_of(turns), nnlap::median_of(timed));
}
