#include "runner/input_rotation.h"

#include <algorithm>

namespace nnlap {

InputRotation::InputRotation(Session& session, const protocol::SetInputs& request)
    : session_(&session),
      first_(request.samples.front()),
      feeds_(request.feeds),
      period_(feeds_.empty() ? request.samples.size() : request.steps) {
  for (const protocol::Sample& sample : request.samples) {
    auto& views = samples_.emplace_back();
    for (const TensorLocation& location : sample) views.push_back(map(location));
  }
  for (const Feed& feed : feeds_) carried_.emplace_back(samples_.front()[feed.input]);
  set_inputs();
  ready_ = true;
  // A lone sample is seldom needed again, and may be large.
  if (period_ == 1) files_.clear();
}

void InputRotation::restart() {
  ready_ &= next_ == 0;
  next_ = 0;
}

void InputRotation::displace(const protocol::Sample& inputs) {
  if (!ready_ && !displaced_) carry_outputs();
  displaced_ = true;
  for (std::size_t input = 0; input < inputs.size(); ++input)
    session_->set_input(input, HeldTensor(inputs[input]).view());
}

void InputRotation::resume() {
  if (!displaced_) return;
  if (period_ == 1) displace(first_);
  if (period_ > 1) set_inputs();
  displaced_ = false;
  ready_ = true;
}

TensorView InputRotation::map(const TensorLocation& location) {
  if (location.size == 0) return {location.type, location.shape, {}};
  const auto entry = in_context(
      location.path, [&] { return files_.try_emplace(location.path, location.path).first; });
  return view_in(entry->second, location);
}

// All are copied out before any is set, because setting an input may disturb the outputs.
void InputRotation::carry_outputs() {
  if (!within_sequence()) return;
  for (std::size_t i = 0; i < feeds_.size(); ++i)
    carried_[i].assign(session_->output(feeds_[i].output));
}

void InputRotation::set_inputs() {
  const std::span<const Feed> feeds(feeds_.data(), next_ == 0 ? 0 : feeds_.size());
  const auto& sample = samples_[next_ % samples_.size()];
  for (std::size_t input = 0; input < sample.size(); ++input) {
    const auto feed = std::ranges::find(feeds, input, &Feed::input);
    session_->set_input(
        input, feed == feeds.end() ? sample[input] : carried_[feed - feeds.begin()].view());
  }
}

}  // namespace nnlap
