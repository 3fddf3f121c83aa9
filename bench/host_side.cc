// Prints "SUBJECT<tab>FIGURE" lines: the seconds that writing a million events to FILE takes, and
// the share of simulated series whose intervals hold the true value.

#include "../tests/unit/simulated_race.h"
#include "host/measure/timing.h"
#include "host/report/traces/chrome_trace.h"
#include "host/report/traces/tracer.h"

namespace nnlap {
namespace {

constexpr int kTrials = 2000;

double seconds_to_write(const char* path) {
  constexpr int kChunks = 100;
  constexpr int kEventsInChunk = 10'000;
  ChromeTrace file(path);
  Tracer tracer(silent_observer(), {&file}, kChunks * kEventsInChunk);
  TraceChunk chunk{{{Mark::kTimed, 0, now(), kSecond}}};
  for (int i = 1; i < kEventsInChunk; ++i)
    chunk.events.push_back({Mark::kRun, 0, now() + (i * 54'321), 12'345});
  return to_seconds(static_cast<double>(time_of([&] {
    for (int i = 0; i < kChunks; ++i) tracer.on_trace("backend", chunk);
  })));
}

template <typename Trial>
double share_of(const Trial& trial) {
  int successes = 0;
  for (int i = 0; i < kTrials; ++i) successes += trial() ? 1 : 0;
  return static_cast<double>(successes) / kTrials;
}

void print_coverage(const Disturbance& disturbance) {
  std::mt19937_64 random(0);
  for (const int replicates : {3, 6, 15}) {
    fmt::print("ratio, {}, {} replicates\t{}\n", disturbance.name, replicates, share_of([&] {
                 return simulate_race(disturbance, 1.03, replicates, 0.05, random)
                     .interval->contains(1.03);
               }));
  }
  std::vector<double> many_processes;
  for (int i = 0; i < kTrials; ++i)
    std::ranges::copy(simulate_series(disturbance, 1e6, 100, random),
                      std::back_inserter(many_processes));
  const double truth = median_of(many_processes);
  fmt::print("median, {}\t{}\n", disturbance.name, share_of([&] {
               const std::vector<double> times = simulate_series(disturbance, 1e6, 1000, random);
               const protocol::Block block{{times.begin(), times.end()}};
               return summarize_blocks({&block, 1}, {}).median_interval->contains(truth);
             }));
}

}  // namespace
}  // namespace nnlap

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  if (count != 2) return 2;
  fmt::print("writing\t{}\n", nnlap::seconds_to_write(arguments[1]));
  for (const nnlap::Disturbance& disturbance : nnlap::kDisturbances)
    nnlap::print_coverage(disturbance);
}
