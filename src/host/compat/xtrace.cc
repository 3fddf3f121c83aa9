#include "host/compat/xtrace.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/base/atomic_file.h"
#include "core/plan/json_fields.h"
#include "host/compat/measuring.h"
#include "host/compat/one_session.h"
#include "host/files/clashes.h"
#include "host/report/terminal/console.h"

namespace nnlap::compat {
namespace {

constexpr std::int64_t kIterations = 3;

// Keeps what the profiled worker did, run by run.
class XtraceRecording final : public TraceSink {
 public:
  void name_track(Track track, std::string_view process, std::string_view /*thread*/) override {
    if (process.ends_with(", profiled")) process_ = track.process;
  }

  void add_span(Track track, const Span& span) override {
    if (track.process != process_) return;
    const Interval interval{std::string(span.name), span.start, span.start + span.duration,
                            std::string(span.caveat)};
    if (span.category == "run") runs_.push_back(interval);
    if (span.category == "operator") operators_[track.thread].push_back(interval);
  }

  void add_counter(int process, std::string_view name, Nanoseconds time, double value) override {
    if (process == process_ && name == "maxrss (kB)") readings_["maxrss"][time] = value;
    if (process == process_ && name == "minor faults") readings_["minflt"][time] = value;
  }

  void flush(std::int64_t /*dropped*/) override {}

  std::string progress() const {
    std::string text;
    for (std::size_t i = 0; i < runs_.size(); ++i)
      text += fmt::format("{0}\n{0} - done \n{0} takes {1}ms\n", name_of_run(i, " "),
                          (runs_[i].end - runs_[i].start) / kMillisecond);
    return text;
  }

  std::string trace() const {
    Json events = Json::array();
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      const Interval& run = runs_[i];
      add_edge(events, name_of_run(i, ""), "B", run.start);
      int thread = 0;
      for (const auto& [track, operators] : operators_)
        add_nested(events, operators, run, thread++);
      add_edge(events, name_of_run(i, ""), "E", run.end);
    }
    events.push_back(Json::object());
    return json_fields::to_text({{"traceEvents", events}}, 1);
  }

 private:
  using Json = json_fields::Json;

  struct Interval {
    std::string name;
    Nanoseconds start = 0;
    Nanoseconds end = 0;
    std::string caveat;
  };

  static std::string name_of_run(std::size_t index, std::string_view gap) {
    return index == 0 ? fmt::format("Warmup{}0", gap)
                      : fmt::format("Iteration{}{}", gap, index - 1);
  }

  static Json event(const std::string& name, const char* phase, Nanoseconds time, int thread = 0) {
    return {{"name", name},
            {"pid", 0},
            {"tid", thread},
            {"ph", phase},
            {"ts", static_cast<double>(time) / 1000}};
  }

  // The counters are read between runs, while the worker does nothing else.
  void add_edge(Json& events, const std::string& name, const char* phase, Nanoseconds time) const {
    events.push_back(event(name, phase, time));
    for (const auto& [counter, values] : readings_) {
      auto reading = values.lower_bound(time);
      if (*phase == 'B') --reading;
      events.emplace_back(event(counter, "C", time))["args"]["value"] =
          std::llround(reading->second);
    }
  }

  static void add_nested(Json& events, std::span<const Interval> operators, const Interval& run,
                         int thread) {
    std::vector<const Interval*> open;
    const auto close_by = [&](Nanoseconds time) {
      for (; !open.empty() && std::min(open.back()->end, run.end) <= time; open.pop_back())
        events.push_back(
            event(open.back()->name, "E", std::min(open.back()->end, run.end), thread));
    };
    for (const Interval& op : operators) {
      if (op.start < run.start || op.start >= run.end) continue;
      close_by(op.start);
      events.push_back(event(op.name, "B", op.start, thread));
      if (!op.caveat.empty()) events.back()["args"]["caveat"] = op.caveat;
      open.push_back(&op);
    }
    close_by(run.end);
  }

  int process_ = -1;
  std::vector<Interval> runs_;
  std::map<int, std::vector<Interval>> operators_;  // By track.
  std::map<std::string, std::map<Nanoseconds, double>> readings_;
};

}  // namespace

void run_xtrace(const Call& call) {
  Flags flags = Flags::of_gnu_style(call.arguments, std::array{Flags::Known{"out"}});
  const auto out = flags.take({"out"});
  const std::vector<std::string> models = flags.take_words();
  if (out.value_or("").empty() || models.size() != 1)
    throw BadFlag(usage_error("the form is `xtrace --out FILE MODEL`"));
  RunRequest request = make_request(models.front());
  request.timing = {.runs = kIterations, .warmup = 0};
  request.profile_stepwise = true;
  const Workload workload = open_model(request);
  const OneSettings settings(workload);
  for (const char* key : {"GRAPH_DOT_DUMP", "TRACE_FILEPATH", "TRACING_MODE"}) {
    if (settings.find(key).value_or("0") != "0")
      warn(fmt::format("xtrace writes only its own trace, so {} is not applied", key));
  }
  Footprint footprint = footprint_of(request, flags);
  footprint.writes("--out", *out);
  OneSession::add_scheduler_paths(footprint, settings);
  refuse_clashes(footprint);
  const OneSession session(request, workload, settings, "");
  XtraceRecording recording;
  profile(session.request(), session.backend(), &recording);
  replace_file(*out, recording.trace());
  write_to_stdout(recording.progress());
}

}  // namespace nnlap::compat
