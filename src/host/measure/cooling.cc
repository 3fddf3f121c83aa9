#include "host/measure/cooling.h"

namespace nnlap {
namespace {

// Phones begin to throttle at temperatures at which a PC idles.
constexpr double kCoolPhone = 45;
constexpr double kCoolComputer = 70;

constexpr Nanoseconds kBetweenReadings = 500 * kMillisecond;

// A device that has not lost a degree in this time is as cool as it gets.
constexpr Nanoseconds kPatienceForADegree = 20 * kSecond;

}  // namespace

Notices cool_down(Testbed& testbed, Clock& clock, const Cooling& cooling, Observer& observer) {
  Notices notices;
  if (!cooling.on || !testbed.device().celsius) return notices;
  const double target =
      cooling.celsius.value_or(testbed.device().android.empty() ? kCoolComputer : kCoolPhone);
  const auto read = [&] { return testbed.read_celsius().value_or(target); };
  const double first = read();
  if (first <= target) return notices;

  const Nanoseconds start = clock.now();
  double latest = first;
  auto milestone = std::pair(first, start);
  while (latest > target && clock.now() - start < cooling.limit &&
         clock.now() - milestone.second < kPatienceForADegree) {
    observer.on_progress(fmt::format("cooling from {:.0f} to {:.0f} °C", latest, target),
                         std::clamp((first - latest) / (first - target), 0.0, 1.0));
    clock.sleep(std::min(kBetweenReadings, cooling.limit));
    latest = read();
    if (latest <= milestone.first - 1) milestone = {latest, clock.now()};
  }
  observer.on_pause(clock.now() - start);
  const double waited = to_seconds(static_cast<double>(clock.now() - start));
  if (latest <= target) {
    notices.note(fmt::format("it waited {:.0f} s for the device to cool from {:.0f} to {:.0f} °C",
                             waited, first, latest));
    return notices;
  }
  notices.warn(WarningCode::kHot,
               fmt::format("after {:.0f} s the device was still at {:.0f} °C, above {:.0f}", waited,
                           latest, target),
               "let it rest; if that is its idle temperature, give --cool-down DEGREES or off");
  return notices;
}

}  // namespace nnlap
