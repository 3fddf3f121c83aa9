#include "device/runner/legs.h"

#include <algorithm>

#include "core/stats/order.h"
#include "core/system/adapters.h"

namespace nnlap {
namespace {

constexpr int kLeastLegRounds = 3;
constexpr int kMostLegRounds = 500;

class LegTimer {
 public:
  void time(Legs& legs) {
    legs.download();
    const Nanoseconds alone = time_of([&] { legs.download(); });
    downloads_.push_back(static_cast<double>(alone));
    const auto until_done = [&](void (Legs::*leg)()) {
      const Nanoseconds call = time_of([&] { (legs.*leg)(); });
      const Nanoseconds wait = time_of([&] { legs.download(); }) - alone;
      return static_cast<double>(call + std::max<Nanoseconds>(wait, 0));
    };
    computes_.push_back(until_done(&Legs::compute));
    uploads_.push_back(until_done(&Legs::upload));
  }

  std::optional<LegTimes> medians() const {
    if (uploads_.empty()) return std::nullopt;
    return LegTimes{median_of(uploads_), median_of(computes_), median_of(downloads_)};
  }

 private:
  std::vector<double> uploads_;
  std::vector<double> computes_;
  std::vector<double> downloads_;
};

}  // namespace

protocol::AcceleratorSurvey survey_accelerators(Session& session,
                                                const protocol::SurveyAccelerators& request) {
  protocol::AcceleratorSurvey survey{.memory_kb = read_gpu_memory_kb()};
  std::vector<LegTimer> timers;
  const Nanoseconds end = now() + request.duration;
  for (int round = 0; round < kMostLegRounds && (round < kLeastLegRounds || now() < end); ++round) {
    // A plan reuses the memory between its segments, so only a whole run restores their inputs.
    session.rewind();
    session.run();
    const std::vector<Legs*> segments = session.legs();
    timers.resize(segments.size());
    for (std::size_t i = 0; i < segments.size(); ++i) {
      if (segments[i] != nullptr) timers[i].time(*segments[i]);
    }
  }
  for (const LegTimer& timer : timers) survey.legs.push_back(timer.medians());
  return survey;
}

}  // namespace nnlap
