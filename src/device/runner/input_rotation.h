#pragma once

#include <optional>
#include <vector>

#include "core/protocol/messages.h"
#include "device/engine/session.h"
#include "device/runner/sample_window.h"

namespace nnlap {

// Gives a session the inputs of each run, as protocol::SetInputs and protocol::Draw describe. A
// step is a sample, or with feeds a place in the sequence.
class InputRotation {
 public:
  // Sets the inputs of the first run.
  InputRotation(Session& session, const protocol::SetInputs& request);

  void begin_block(const protocol::RunBlock& request);

  // Call before every run. Returns its step.
  std::size_t advance();

  // Gives the session other inputs, until the next block.
  void displace(const protocol::Sample& inputs);

  bool has_several_steps() const { return steps_ > 1; }
  bool within_sequence() const { return !feeds_.empty() && next_ != 0; }
  Nanoseconds time_reading() const { return window_.time_reading(); }

 private:
  std::size_t step_due(std::size_t runs_ahead = 0) const;
  void carry_outputs();
  void set_first_sample();
  void set_due_inputs();

  Session* session_;
  SampleWindow window_;
  std::size_t samples_;
  std::vector<Feed> feeds_;
  std::vector<Tensor> carried_;  // By feed.
  std::size_t steps_;
  std::size_t next_ = 0;                // In the order given.
  std::optional<protocol::Draw> draw_;  // While there is one, `next_` waits.
  std::vector<std::uint32_t> shuffled_;
  std::optional<std::uint64_t> shuffled_by_;
  std::optional<std::size_t> held_;  // The step whose inputs the session has.
};

}  // namespace nnlap
