#pragma once

#include <fmt/format.h>

#include <map>
#include <optional>
#include <string>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/file.h"
#include "core/trace/sink.h"

namespace nnlap {

// Writes Chrome's trace JSON, which Perfetto opens. Each batch overwrites the document's closing
// lines and brings its own, so the file is whole however the program ends. The file is not touched
// before the first batch, and an earlier one is put back if the disk fills. A stream gets the whole
// document at the end.
class ChromeTrace final : public TraceSink {
 public:
  explicit ChromeTrace(std::string path);

  void name_track(Track track, std::string_view process, std::string_view thread) override;
  void add_span(Track track, const Span& span) override;
  void add_counter(int process, std::string_view name, Nanoseconds time, double value) override;
  void flush(std::int64_t dropped) override;

  // Throws if any of it could not be written. Unless an earlier trace was put back, the file then
  // holds the batches before that.
  void finish();

 private:
  const std::string& quoted(std::string_view text);
  void append_microseconds(std::string_view key, Nanoseconds time);
  void write_batch();
  bool write_at_end(std::string_view text) const;

  std::string path_;
  Nanoseconds origin_ = now();
  std::optional<Draft> draft_;
  FileDescriptor file_;
  off_t end_of_events_ = 0;
  std::string closing_;
  fmt::memory_buffer batch_;
  std::map<std::string, std::string, std::less<>> quoted_;
  std::optional<Error> failure_;
};

}  // namespace nnlap
