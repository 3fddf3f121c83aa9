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
    if (!ready_) set_inputs();
    ready_ = period_ == 1;
    next_ = next_ + 1 == period_ ? 0 : next_ + 1;
  }

  void restart();
  bool within_sequence() const { return !feeds_.empty() && next_ != 0; }

 private:
  TensorView map(const TensorLocation& location);
  void set_inputs();

  Session* session_;
  std::map<std::string, MappedFile> files_;
  std::vector<std::vector<TensorView>> samples_;
  std::vector<Feed> feeds_;
  std::vector<Tensor> carried_;  // By feed.
  std::size_t period_;
  std::size_t next_ = 0;
  bool ready_ = false;  // The session already holds the next run's inputs.
};

}  // namespace nnlap
