#include "host/cli/recorder.h"

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "host/cli/report_files.h"
#include "host/history/documents.h"
#include "host/report/documents/dot.h"
#include "host/report/terminal/console.h"
#include "host/report/terminal/messages.h"
#include "host/report/text/escapes.h"
#include "host/result/json.h"

namespace nnlap {

void show_progress_on(ProgressBar& bar, RunRequest& request) {
  request.progress = std::bind_front(&ProgressBar::show, &bar);
  request.runner.on_queued = [](std::string_view text) {
    tell([&](Page& page) { write_note(page, text); });
  };
  request.runner.on_staging = [&bar](std::string_view what, double done) {
    bar.show("staging " + printable(what), done);
  };
}

Recorder::Recorder(Records records, RunRequest& request) : records_(std::move(records)) {
  show_progress_on(*bar_, request);
  if (!records_.log.empty())
    request.runner.on_log = [this](std::string_view text) { log_ += text; };
  std::vector<TraceSink*> sinks;
  if (!records_.trace.empty()) sinks.push_back(&file_.emplace(records_.trace));
  if (records_.tracy) {
    request.progress("waiting for a Tracy capture", std::nullopt);
    in_context("--tracy", [&] {
      sinks.push_back(&tracy_.emplace(records_.tracy_library, records_.tracy_wait));
    });
  }
  if (sinks.empty()) return;
  request.tracer = &tracer_.emplace(std::move(sinks), records_.trace_limit);
  request.runner.on_trace = std::bind_front(&Tracer::add_chunk, request.tracer);
}

void Recorder::end_study(Page& messages) {
  bar_.reset();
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
    write_reports(files, std::array{read_document(to_json(findings), "")});
  if (file_) in_context("--trace", [&] { file_->finish(); });
}

}  // namespace nnlap
