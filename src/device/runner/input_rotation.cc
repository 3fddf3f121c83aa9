#include "device/runner/input_rotation.h"

#include <algorithm>

#include "core/stats/shuffle.h"

namespace nnlap {

InputRotation::InputRotation(Session& session, const protocol::SetInputs& request)
    : session_(&session),
      window_(request.catalog),
      samples_(request.catalog.samples),
      feeds_(request.feeds),
      steps_(feeds_.empty() ? samples_ : request.steps) {
  set_first_sample();
}

void InputRotation::begin_block(const protocol::RunBlock& request) {
  if (request.restart) next_ = 0;
  draw_ = feeds_.empty() ? request.draw : std::nullopt;
  if (draw_ && draw_->seed && draw_->seed != shuffled_by_) {
    shuffled_ = shuffled_indices(samples_, *draw_->seed);
    shuffled_by_ = draw_->seed;
  }
  if (held_) return;
  if (steps_ == 1) {
    set_first_sample();
  } else {
    set_due_inputs();
  }
}

std::size_t InputRotation::advance() {
  if (steps_ == 1) return 0;
  if (held_ != step_due()) {
    carry_outputs();
    set_due_inputs();
  }
  if (draw_) {
    ++draw_->position;
  } else {
    next_ = (next_ + 1) % steps_;
  }
  return *held_;
}

void InputRotation::displace(const protocol::Sample& inputs) {
  if (held_) carry_outputs();
  held_.reset();
  for (std::size_t input = 0; input < inputs.size(); ++input)
    session_->set_input(input, HeldTensor(inputs[input]).view());
}

std::size_t InputRotation::step_due(std::size_t runs_ahead) const {
  const std::size_t place = ((draw_ ? draw_->position : next_) + runs_ahead) % steps_;
  return draw_ && draw_->seed ? shuffled_[place] : place;
}

// All are copied out before any is set, because setting an input may disturb the outputs.
void InputRotation::carry_outputs() {
  if (!within_sequence()) return;
  for (std::size_t i = 0; i < feeds_.size(); ++i) {
    // A merged decoder gives an empty tensor for a cache that it leaves as it is.
    const TensorView output = session_->output(feeds_[i].output);
    if (output.count() != 0) carried_[i].assign(output);
  }
}

// Past the window, which a lone sample, however large, then never touches.
void InputRotation::set_first_sample() {
  const std::vector<HeldTensor> sample = window_.map(0);
  for (std::size_t input = 0; input < sample.size(); ++input)
    session_->set_input(input, sample[input].view());
  carried_.clear();
  for (const Feed& feed : feeds_) carried_.emplace_back(sample[feed.input].view());
  held_ = 0;
}

void InputRotation::set_due_inputs() {
  const std::span<const Feed> feeds(feeds_.data(), within_sequence() ? feeds_.size() : 0);
  const auto sample =
      window_.fetch([this](std::size_t ahead) { return step_due(ahead) % samples_; });
  for (std::size_t input = 0; input < sample.size(); ++input) {
    const auto feed = std::ranges::find(feeds, input, &Feed::input);
    session_->set_input(
        input, feed == feeds.end() ? sample[input] : carried_[feed - feeds.begin()].view());
  }
  held_ = step_due();
}

}  // namespace nnlap
