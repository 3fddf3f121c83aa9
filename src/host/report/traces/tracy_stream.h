#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/trace/sink.h"

namespace nnlap {

// Streams a trace to a Tracy capture, through a client library that it loads for good.
//
// Spans reach nnlap after they happened, in other processes. Tracy's ordinary zones cannot be given
// a time, so each track is one of its GPU contexts, whose zones can. Plots and frame marks are
// stamped as they are sent, just after the block of runs that they follow.
class TracyStream final : public TraceSink {
 public:
  // Listens on loopback until a capture connects, or throws after `patience`.
  TracyStream(const std::string& library, Nanoseconds patience);

  // Tracy's client keeps the process from exiting until the capture has taken everything. From
  // here on, that too is limited by `patience`.
  ~TracyStream() override;

  void name_track(Track track, std::string_view process, std::string_view thread) override;
  void add_span(Track track, const Span& span) override;
  void add_counter(int process, std::string_view name, Nanoseconds time, double value) override;
  void flush(std::int64_t dropped) override;

 private:
  struct Api;
  struct Context {
    std::uint8_t id = 0;
    std::vector<Nanoseconds> open_until;  // The zones that have begun, outermost first.
  };

  void end_zones(Context& context, Nanoseconds by);

  std::unique_ptr<const Api> api_;
  Nanoseconds patience_;
  std::map<Track, Context> contexts_;
  std::map<int, std::string> processes_;
  std::int64_t homeless_ = 0;  // Spans of tracks beyond Tracy's number of contexts.
  bool saw_runs_ = false;
};

}  // namespace nnlap
