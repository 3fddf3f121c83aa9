#include "host/measure/device_rates.h"

namespace nnlap {
namespace {

// Several times the largest cache of a phone or a PC.
constexpr std::int64_t kBandwidthBytes = std::int64_t{512} << 20U;

}  // namespace

double measure_bandwidth(Runner& runner, const BackendSpec& backend, const MemoryLimit& limit) {
  if (!limit.holds(kBandwidthBytes / 1024)) throw engine_error("that takes 512 MB");
  return Worker(runner, "memory bandwidth")
      .ask(protocol::MeasureBandwidth{backend, kBandwidthBytes})
      .bytes_per_second;
}

Roofline measure_roofline(Runner& runner, const BackendSpec& backend, const MemoryLimit& limit) {
  // The bandwidth goes first, since it takes long enough for a governor to raise the clock.
  const double bandwidth = measure_bandwidth(runner, backend, limit);
  const double peak =
      Worker(runner, "peak rate").ask(protocol::MeasurePeakRate{backend}).flops_per_second;
  return {peak / 1e9, bandwidth / 1e9, backend.thread_count()};
}

}  // namespace nnlap
