#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/clock.h"

namespace nnlap {

// One line on stderr, if that is a terminal, which is wiped when this object goes.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(std::string_view stage, std::optional<double> done);

 private:
  std::string stage_;
  Nanoseconds drawn_at_ = 0;
};

}  // namespace nnlap
