#include "host/cli/recorder.h"

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "host/cli/report_files.h"
#include "host/report/documents/dot.h"
#include "host/report/documents/html/html.h"
#include "host/report/terminal/messages.h"
#include "host/result/json.h"
#include "host/tuner/folder.h"

namespace nnlap {

Recorder::Recorder(Records records) : records_(std::move(records)) {
  std::vector<TraceSink*> sinks;
  if (!records_.trace.empty()) sinks.push_back(&file_.emplace(records_.trace));
  if (records_.tracy) {
    TerminalObserver::on_progress("waiting for a Tracy capture", std::nullopt);
    in_context("--tracy", [&] {
      sinks.push_back(&tracy_.emplace(records_.tracy_library, records_.tracy_wait));
    });
  }
  if (!sinks.empty()) tracer_.emplace(*this, std::move(sinks), records_.trace_limit);
}

Observer& Recorder::observer() {
  if (tracer_) return *tracer_;
  return *this;
}

void Recorder::on_log(std::string_view text) {
  if (!records_.log.empty()) log_ += text;
}

void Recorder::end_measuring(Page& messages) {
  end_progress();
  if (!tracer_ || tracer_->dropped() == 0) return;
  write_note(messages, fmt::format("the trace is without {}; --trace-limit keeps more",
                                   count_of(tracer_->dropped(), "event")));
}

void Recorder::finish(const Findings& findings) {
  if (const Result* const result = findings.principal()) {
    PlanFile plan = plan_file_of(*result);
    if (findings.planning)
      plan.placement.predicted = findings.planning->predicted[*findings.winner];
    if (!records_.plan.empty()) replace_file(records_.plan, to_json(plan));
    if (!records_.dot.empty() && result->drawing) replace_file(records_.dot, to_dot(*result));
  }
  if (!records_.log.empty()) replace_file(records_.log, log_);
  if (const ReportFiles& files = records_.reports;
      !(files.html + files.csv + files.markdown).empty())
    write_reports(files, {&findings, 1});
  if (findings.tuning && !findings.tuning->report.empty())
    write_tuned_report(*findings.tuning, to_html({&findings, 1}));
  if (file_) in_context("--trace", [&] { file_->finish(); });
}

}  // namespace nnlap
