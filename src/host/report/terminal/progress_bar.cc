#include "host/report/terminal/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "host/report/text/escapes.h"

namespace nnlap {
namespace {

// Drawing wakes the terminal, which competes with the engine.
constexpr Nanoseconds kBetweenDrawings = 250 * kMillisecond;
constexpr int kWidth = 30;

void draw(const std::string& line) { std::fputs(("\r\x1b[K" + printable(line)).c_str(), stderr); }

}  // namespace

ProgressBar::~ProgressBar() {
  if (!stage_.empty()) draw("");
}

void ProgressBar::show(std::string_view stage, std::optional<double> done) {
  if ((stage == stage_ && now() - drawn_at_ < kBetweenDrawings) || isatty(STDERR_FILENO) == 0)
    return;
  stage_ = stage;
  drawn_at_ = now();
  if (!done) {
    draw(stage_ + "…");
    return;
  }
  const int filled = std::clamp(static_cast<int>(*done * kWidth), 0, kWidth);
  draw(fmt::format("{} {:█<{}}{:░<{}}", stage, "", filled, "", kWidth - filled));
}

}  // namespace nnlap
