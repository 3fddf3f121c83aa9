#pragma once

#include "host/cli/arguments.h"
#include "host/report/terminal/progress_bar.h"
#include "host/report/text/page.h"
#include "host/report/traces/chrome_trace.h"
#include "host/report/traces/tracy_stream.h"
#include "host/result/findings.h"
#include "host/workload/tracer.h"

namespace nnlap {

void show_progress_on(ProgressBar& bar, RunRequest& request);

// Keeps a measuring command's log, trace, drawing and plan, and shows its progress.
class Recorder {
 public:
  // Waits for a Tracy capture. It must outlive the study of `request`, which it hooks into.
  Recorder(Records records, RunRequest& request);

  // Call when the study is over, before anything is printed.
  void end_study(Page& messages);

  // Throws if a file could not be written.
  void finish(const Findings& findings);

 private:
  Records records_;
  std::optional<ProgressBar> bar_{std::in_place};
  std::string log_;
  std::optional<ChromeTrace> file_;
  std::optional<TracyStream> tracy_;
  std::optional<Tracer> tracer_;
};

}  // namespace nnlap
