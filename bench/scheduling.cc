// Prints figures for the executors, on an engine that does nothing or sleeps, and for the
// scheduler, on simulated cost tables. Each line is a name and a number.

#include <sys/prctl.h>

#include "../tests/executors/made_up_engine.h"
#include "../tests/unit/random_tables.h"
#include "core/stats/order.h"
#include "host/schedule/search.h"

namespace {

using namespace nnlap;  // NOLINT(google-build-using-namespace)

double median_run(Session& session, int runs) {
  std::vector<double> times;
  while (std::ssize(times) < runs)
    times.push_back(static_cast<double>(time_of([&] { session.run(); })));
  return median_of(times);
}

double cost_of_a_link(Executor executor) {
  constexpr std::size_t kSegments = 100;
  made_up::PlanBuilder builder(executor);
  builder.add({});
  for (std::size_t i = 1; i < kSegments; ++i) builder.add({{i - 1, 0}}, i % 2);
  return median_run(*builder.start(), 5000) / kSegments;
}

made_up::Behaviour sleeping(int milliseconds) {
  return {.work = [milliseconds] {
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  }};
}

// Four blocks, each of a stem and then a branch on each of three accelerators.
double time_over_ideal_overlap() {
  made_up::PlanBuilder builder(Executor::kParallel);
  std::vector<Port> branches;
  for (int block = 0; block < 4; ++block) {
    const Port stem{builder.add(std::exchange(branches, {}), 0, sleeping(2))};
    for (const int lane : {0, 1, 2})
      branches.push_back({builder.add({stem}, lane, sleeping(3 + ((lane + block) % 3)))});
  }
  return median_run(*builder.start(), 50) / (4 * (2 + 5) * kMillisecond);
}

// Three accelerators of unlike speeds, fed by one thread as through libnnlap.
double rate_over_slowest_stage() {
  constexpr std::size_t kInputs = 300;
  constexpr int kSlowest = 3;
  made_up::PlanBuilder builder(Executor::kPipeline);
  builder.add({}, 0, sleeping(1));
  builder.add({{0, 0}}, 1, sleeping(kSlowest));
  builder.add({{1, 0}}, 2, sleeping(2));
  const auto slots = builder.start_pipeline(4);
  const Nanoseconds time = time_of([&] {
    for (std::size_t input = 0; input < kInputs + slots.size(); ++input) {
      PipelineSlot& slot = *slots[input % slots.size()];
      if (input >= slots.size()) slot.await();
      if (input < kInputs) slot.submit();
    }
  });
  return static_cast<double>(kInputs * kSlowest * kMillisecond) / static_cast<double>(time);
}

void hold_scheduler_to_others() {
  using namespace random_tables;  // NOLINT(google-build-using-namespace)
  const auto found = [](const CostTable& table) {
    return Forecaster(table).play(find_schedule(table).value());
  };
  std::vector<double> over_optimum;
  std::vector<double> over_heft;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const CostTable small = make_table(random, 7, 3, 4, seed % 2 == 0);
    over_optimum.push_back(found(small) / exhaustive_optimum(small));
    const CostTable large = make_table(random, 5 + seed, 2 + (seed % 3), 8, false);
    over_heft.push_back(found(large) / plain_heft(large));
  }
  fmt::print("optimum_worst {}\nheft_worst {}\nheft_median {}\n", std::ranges::max(over_optimum),
             std::ranges::max(over_heft), median_of(over_heft));

  std::mt19937_64 random(0);
  const CostTable huge = make_table(random, 10'000, 4, 8, true);
  fmt::print("huge_seconds {}\n", to_seconds(static_cast<double>(time_of([&] { found(huge); }))));
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc > 1 && std::string_view(argv[1]) == "scheduler") {
    hold_scheduler_to_others();
    return 0;
  }
  fmt::print("linear_ns {}\nparallel_ns {}\n", cost_of_a_link(Executor::kLinear),
             cost_of_a_link(Executor::kParallel));
  prctl(PR_SET_TIMERSLACK, 1);
  fmt::print("overlap {}\npipeline {}\n", time_over_ideal_overlap(), rate_over_slowest_stage());
}
