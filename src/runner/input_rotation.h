#pragma once

#include <map>
#include <vector>

#include "engine/session.h"
#include "protocol/messages.h"

namespace nnlap {

// Gives a session the inputs of each run in turn, as protocol::SetInputs describes.
class InputRotation {
 public:
  // Sets the inputs of the first run.
  InputRotation(Session& session, const protocol::SetInputs& request);

  // Call before every run.
  void advance() {
    if (!ready_) {
      carry_outputs();
      set_inputs();
    }
    ready_ = period_ == 1;
    next_ = next_ + 1 == period_ ? 0 : next_ + 1;
  }

  void restart();

  // Gives the session other inputs, until resume() gives it those of the run that was due.
  void displace(const protocol::Sample& inputs);
  void resume();

  bool within_sequence() const { return !feeds_.empty() && next_ != 0; }

 private:
  TensorView map(const TensorLocation& location);
  void carry_outputs();
  void set_inputs();

  Session* session_;
  std::map<std::string, MappedFile> files_;
  std::vector<std::vector<TensorView>> samples_;
  protocol::Sample first_;
  std::vector<Feed> feeds_;
  std::vector<Tensor> carried_;  // By feed.
  std::size_t period_;
  std::size_t next_ = 0;
  bool ready_ = false;  // The session already holds the next run's inputs.
  bool displaced_ = false;
};

}  // namespace nnlap
