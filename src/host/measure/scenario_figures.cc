#include "host/measure/scenario_figures.h"

#include <algorithm>

#include "core/stats/series.h"
#include "host/measure/timing.h"

namespace nnlap {
namespace {

constexpr Nanoseconds kWindows = 10;

Deadlines deadlines_of(std::span<const protocol::Block> blocks, Nanoseconds period) {
  Deadlines deadlines;
  std::vector<double> service;
  std::vector<double> lateness;
  for (const protocol::Block& block : blocks) {
    for (std::size_t i = 0; i < block.times.size(); ++i) {
      deadlines.missed += block.times[i] > period ? 1 : 0;
      service.push_back(static_cast<double>(block.times[i] - block.lateness[i]));
      lateness.push_back(static_cast<double>(block.lateness[i]));
    }
  }
  deadlines.service_median = median_of(service);
  deadlines.lateness_median = median_of(lateness);
  deadlines.lateness_max = std::ranges::max(lateness);
  return deadlines;
}

Throughput throughput_of(std::span<const protocol::Block> blocks) {
  std::vector<double> rates;
  for (const protocol::Block& block : blocks) rates.push_back(block.throughput);
  Throughput throughput{median_of(rates)};
  if (const auto within_run = series_median_interval(rates)) {
    throughput.interval = allow_for_reruns(*within_run, throughput.per_second);
  }
  return throughput;
}

Window window_of(std::span<const protocol::Block> blocks, Nanoseconds origin) {
  std::vector<double> times;
  std::vector<double> frequencies;
  Window window{.end = blocks.back().end - origin, .per_second = throughput_of(blocks).per_second};
  for (const protocol::Block& block : blocks) {
    times.insert(times.end(), block.times.begin(), block.times.end());
    if (block.sensors.megahertz) frequencies.push_back(*block.sensors.megahertz);
    window.celsius = std::max(window.celsius, block.sensors.celsius);
  }
  window.runs = std::ssize(times);
  window.median = median_of(times);
  if (!frequencies.empty()) window.megahertz = median_of(frequencies);
  return window;
}

std::vector<Window> windows_of(std::span<const protocol::Block> blocks) {
  const protocol::Block& first = blocks.front();
  const auto first_length = static_cast<Nanoseconds>(
      kSecond * static_cast<double>(first.times.size()) / first.throughput);
  const Nanoseconds origin = first.end - first_length;
  const Nanoseconds length = blocks.back().end - origin;
  std::vector<Window> windows;
  for (Nanoseconds i = 1; i <= kWindows; ++i) {
    const auto end = std::ranges::upper_bound(blocks, origin + (length * i / kWindows), {},
                                              &protocol::Block::end);
    if (end != blocks.begin()) windows.push_back(window_of({blocks.begin(), end}, origin));
    blocks = {end, blocks.end()};
  }
  return windows;
}

}  // namespace

void add_scenario_figures(std::span<const protocol::Block> blocks, const Scenario& scenario,
                          Timing& timing) {
  if (scenario.rate) timing.deadlines = deadlines_of(blocks, scenario.period());
  if (scenario.streams) timing.throughput = throughput_of(blocks);
  if (scenario.sustained) timing.windows = windows_of(blocks);
}

}  // namespace nnlap
