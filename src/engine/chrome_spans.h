#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/clock.h"

namespace nnlap {

struct ChromeSpan {
  std::string name;
  std::string category;
  std::string thread;
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::map<std::string, std::string> arguments;  // Those that are not strings, as JSON.
};

// The spans of a Chrome trace that an engine wrote, in the order in which they began, the outer
// first. Of their arguments, only those named are kept.
std::vector<ChromeSpan> read_chrome_spans(std::string_view text,
                                          const std::vector<std::string>& arguments);

}  // namespace nnlap
