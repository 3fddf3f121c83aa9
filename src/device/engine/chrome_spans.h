#pragma once

#include <limits>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/plan/kernel_profile.h"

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

// How one engine's spans tell of its runs and kernels.
struct SpanDialect {
  bool (*is_run)(const ChromeSpan&);
  std::string (*kernel_key)(const ChromeSpan&);  // Empty for a span that is no kernel's.
  Kernel (*kernel_of)(const ChromeSpan&);
};

// Up to `most_runs`, after the first `warmup_runs`.
KernelProfile gather_runs(std::span<const ChromeSpan> spans, const SpanDialect& dialect,
                          std::size_t warmup_runs,
                          std::size_t most_runs = std::numeric_limits<std::size_t>::max());

}  // namespace nnlap
