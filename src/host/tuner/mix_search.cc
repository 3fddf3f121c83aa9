#include "host/tuner/mix_search.h"

#include <algorithm>

namespace nnlap {
namespace {

// A little inside the budget, since a near miss is a try wasted.
constexpr double kAimedLoss = 0.9;
constexpr double kNoticeableTime = 0.02;

}  // namespace

MixSearch::MixSearch(const std::vector<Step>& steps, double loss)
    : noise_left_(steps.size() + 1),
      time_kept_(steps.size() + 1),
      too_few_{0, loss},
      enough_{steps.size(), 0} {
  for (std::size_t i = steps.size(); i-- > 0;) noise_left_[i] = noise_left_[i + 1] + steps[i].noise;
  for (std::size_t i = 0; i < steps.size(); ++i) time_kept_[i + 1] = time_kept_[i] + steps[i].time;
}

std::optional<std::size_t> MixSearch::next() const {
  const std::size_t first = too_few_.count + 1;
  if (first >= enough_.count || time_kept_[enough_.count] - time_kept_[first] < kNoticeableTime)
    return std::nullopt;
  if (aim_failed_ || too_few_.loss <= enough_.loss) return (too_few_.count + enough_.count) / 2;

  const double way = (too_few_.loss - kAimedLoss) / (too_few_.loss - enough_.loss);
  const double from = noise_left_[too_few_.count];
  const double noise = from - (way * (from - noise_left_[enough_.count]));
  std::size_t count = first;
  while (count + 1 < enough_.count && noise_left_[count] > noise) ++count;
  return count;
}

void MixSearch::report(std::size_t count, double loss, bool is_acceptable) {
  const std::size_t range = enough_.count - too_few_.count;
  const bool is_first = too_few_.count == 0 && enough_.count + 1 == noise_left_.size();
  (is_acceptable ? enough_ : too_few_) = {count, loss};
  aim_failed_ = !is_first && !aim_failed_ && 4 * (enough_.count - too_few_.count) > 3 * range;
}

}  // namespace nnlap
