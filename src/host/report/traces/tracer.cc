#include "host/report/traces/tracer.h"

#include <fmt/format.h>

#include <array>

#include "host/attribution/kinship.h"

namespace nnlap {
namespace {

// Profilers round to whole microseconds, so a call can seem to overlap its neighbour by this much.
constexpr Nanoseconds kRounding = 2000;

std::string_view name_of(Mark mark) {
  constexpr auto kNames = std::to_array<std::string_view>({"engine_load",
                                                           "load",
                                                           "prepare",
                                                           "inputs",
                                                           "first_run",
                                                           "warmup",
                                                           "timed",
                                                           "check",
                                                           "profile",
                                                           "run",
                                                           "lead-in run",
                                                           "prefill",
                                                           "decode",
                                                           "transfer",
                                                           "segment",
                                                           "RSS (kB)",
                                                           "maxrss (kB)",
                                                           "minor faults",
                                                           "CPU frequency (MHz)",
                                                           "temperature (°C)"});
  static_assert(kNames.size() == static_cast<std::size_t>(Mark::kTemperature) + 1);
  return kNames.at(static_cast<std::size_t>(mark));
}

// Shares out one run's calls among lines, so that they nest strictly on each.
class Lines {
 public:
  // May trim the span by the profiler's rounding.
  std::size_t place(Span& span, bool calls_others) {
    Nanoseconds end = span.start + span.duration;
    std::size_t index = 0;
    while (index < lines_.size() && !fit(lines_[index], span.start, end)) ++index;
    if (index == lines_.size()) lines_.emplace_back();
    span.duration = end - span.start;
    lines_[index].free_from = calls_others ? span.start : end;
    if (calls_others) lines_[index].open_until.push_back(end);
    return index;
  }

 private:
  struct Line {
    Nanoseconds free_from = 0;
    std::vector<Nanoseconds> open_until;
  };

  static bool fit(Line& line, Nanoseconds& start, Nanoseconds& end) {
    if (start + kRounding < line.free_from) return false;
    const Nanoseconds from = std::max(start, line.free_from);
    while (!line.open_until.empty() && line.open_until.back() <= from) line.open_until.pop_back();
    const Nanoseconds limit = line.open_until.empty() ? end : line.open_until.back();
    if (end > limit + kRounding) return false;
    start = from;
    end = std::max(from, std::min(end, limit));
    return true;
  }

  std::vector<Line> lines_;
};

}  // namespace

void Tracer::on_trace(const std::string& label, const TraceChunk& chunk) {
  next().on_trace(label, chunk);
  std::vector<Track> streams{track_of(label, "runs")};
  std::string run_name;
  for (const TraceEvent& event : chunk.events) {
    const std::string_view name = name_of(event.mark);
    if (is_counter(event.mark)) {
      for (TraceSink* sink : sinks_) {
        sink->add_counter(streams.front().process, name, event.time,
                          static_cast<double>(event.value) / 1000);
      }
      continue;
    }
    if (event.mark == Mark::kTransfer || event.mark == Mark::kSegment) {
      add_segment_event(label, event);
      continue;
    }
    while (streams.size() <= event.stream)
      streams.push_back(track_of(label, fmt::format("stream {}", streams.size() + 1)));
    if (is_stage(event.mark))
      run_name = event.mark == Mark::kFirstRun ? "first run" : fmt::format("{} run", name);
    Span span{event.mark == Mark::kRun ? run_name : name, is_stage(event.mark) ? "phase" : "run",
              event.time, event.value};
    if (event.value == TraceEvent::kUnfinished) {
      span.duration = chunk.taken_at - event.time;
      span.caveat = "it never ended: the engine died or timed out";
    }
    add_span(streams[event.stream], span);
  }
  dropped_ += chunk.dropped;
  flush();
}

void Tracer::on_plan(const std::string& label, const Plan& plan) {
  next().on_plan(label, plan);
  std::vector<SegmentNames> names;
  for (const Segment& segment : plan.segments)
    names.push_back({fmt::format("segment {}", names.size()),
                     segment.backend.text(),
                     {},
                     plan.executor == Executor::kPipeline});
  for (const Link& link : plan.wiring.links) {
    std::string& tensors = names[link.to.segment].incoming;
    tensors +=
        (tensors.empty() ? "" : ", ") + plan.segments[link.to.segment].inputs[link.to.index].name;
  }
  segments_[label] = std::move(names);
}

void Tracer::add_segment_event(const std::string& label, const TraceEvent& event) {
  const auto plan = segments_.find(label);
  if (plan == segments_.end()) return;
  const SegmentNames& names = plan->second.at(event.segment);
  const std::string stream =
      event.stream == 0 || names.is_shared ? "" : fmt::format("stream {}, ", event.stream + 1);
  const Track track = track_of(label, fmt::format("{}worker {}", stream, event.lane));
  if (event.mark == Mark::kSegment) {
    add_span(track, {names.name, "segment", event.time, event.value, names.backend});
  } else if (!names.incoming.empty()) {
    add_span(track,
             {"transfer to " + names.name, "transfer", event.time, event.value, names.incoming});
  }
}

void Tracer::on_compiled(Nanoseconds duration) {
  next().on_compiled(duration);
  add_span(track_of("nnlap", "host"), {"compile", "phase", now() - duration, duration});
  flush();
}

void Tracer::on_profile(const std::string& label, const KernelProfile& kernels,
                        const Attribution& attribution) {
  next().on_profile(label, kernels, attribution);
  const bool means = kernels.source == KernelProfile::Source::kMeans;
  const std::string_view unplaced =
      means ? "a mean over all profiled runs; the engine gives no start times"
            : "the engine gives no start time; it is drawn after the one before";
  std::vector<bool> calls_others;
  for (const Kernel& kernel : kernels.kernels)
    calls_others.push_back(WorkKind(kernel.type).is_control_flow());
  const bool all_placed = std::ranges::all_of(kernels.runs, [](const ProfiledRun& run) {
    return std::ranges::all_of(run.calls, &KernelCall::start_is_known);
  });
  const std::string thread = all_placed ? "operators" : "operators (start times inferred)";

  Lines lines;
  std::vector<Track> tracks;
  for (const ProfiledRun& run : kernels.runs) {
    for (const KernelCall& call : run.calls) {
      const OperatorTime& row = attribution.profile.operators[attribution.rows[call.kernel]];
      Span span{row.name,      "operator", run.start + call.start,
                call.duration, row.type,   call.start_is_known ? "" : unplaced};
      const std::size_t line = lines.place(span, calls_others[call.kernel]);
      if (line == tracks.size())
        tracks.push_back(
            track_of(label, line == 0 ? thread : fmt::format("{} {}", thread, line + 1)));
      add_span(tracks[line], span);
    }
  }
  flush();
}

Track Tracer::track_of(const std::string& label, const std::string& thread) {
  const int process = processes_.try_emplace(label, processes_.size()).first->second;
  // Viewers take a thread's number to be unique among all processes.
  const Track unused{process, static_cast<int>(1000 + tracks_.size())};
  const auto [entry, added] = tracks_.try_emplace({process, thread}, unused);
  if (added) {
    for (TraceSink* sink : sinks_) sink->name_track(entry->second, label, thread);
  }
  return entry->second;
}

void Tracer::add_span(Track track, const Span& span) {
  if (span.category != "phase" && details_left_-- <= 0) {
    ++dropped_;
    return;
  }
  for (TraceSink* sink : sinks_) sink->add_span(track, span);
}

void Tracer::flush() {
  for (TraceSink* sink : sinks_) sink->flush(dropped_);
}

}  // namespace nnlap
