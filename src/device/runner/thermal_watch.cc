#include "device/runner/thermal_watch.h"

#include "device/runner/loop.h"

namespace nnlap {

bool ThermalWatch::before(const protocol::Message& request) {
  const auto* const block = std::get_if<protocol::RunBlock>(&request);
  if (block == nullptr || !is_measured(block->stage)) return false;
  was_throttling_ = report().is_throttling;
  wants_temperature_ = block->read_sensors;
  return true;
}

void ThermalWatch::after(protocol::Message& reply) {
  auto* const block = std::get_if<protocol::Block>(&reply);
  if (block == nullptr) return;
  const android::ThermalReport& latest = report();
  block->throttled |= was_throttling_ || latest.is_throttling;
  if (const auto celsius = hottest_of(latest.thermometers); celsius && wants_temperature_)
    block->sensors.celsius = celsius;
}

const android::ThermalReport& ThermalWatch::report() {
  if (!asked_at_ || now() - *asked_at_ >= kSecond) {
    report_ = android::read_thermal_report();
    asked_at_ = now();
  }
  return report_;
}

}  // namespace nnlap
