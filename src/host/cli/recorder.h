#pragma once

#include "host/cli/arguments.h"
#include "host/cli/terminal_observer.h"
#include "host/report/text/page.h"
#include "host/report/traces/chrome_trace.h"
#include "host/report/traces/tracer.h"
#include "host/report/traces/tracy_stream.h"
#include "host/result/findings.h"

namespace nnlap {

// Keeps a measuring command's log, trace, drawing and plan, and shows its progress.
class Recorder : public TerminalObserver {
 public:
  // Waits for a Tracy capture, if one is asked for.
  explicit Recorder(Records records);

  // The observer for the command's request: this Recorder, behind any tracer.
  Observer& observer();

  void on_log(std::string_view text) override;

  // Call when measuring is over, before anything is printed.
  void end_measuring(Page& messages);

  // Throws if a file could not be written.
  void finish(const Findings& findings);

 private:
  Records records_;
  std::string log_;
  std::optional<ChromeTrace> file_;
  std::optional<TracyStream> tracy_;
  std::optional<Tracer> tracer_;
};

}  // namespace nnlap
