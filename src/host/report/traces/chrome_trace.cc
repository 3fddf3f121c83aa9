#include "host/report/traces/chrome_trace.h"

#include <fcntl.h>
#include <fmt/compile.h>
#include <unistd.h>

#include "core/base/destination.h"
#include "host/result/json.h"

namespace nnlap {
namespace {

// With one event in the opening, every other can start with a comma.
constexpr std::string_view kOpening =
    R"({"displayTimeUnit":"ns","traceEvents":[)"
    "\n"
    R"({"ph":"M","name":"process_name","pid":0,"tid":0,"args":{"name":"nnlap"}})";

// Perfetto 52 takes any quote after a backslash for an escaped one, and then refuses the whole
// file.
std::string string_for_perfetto(std::string_view text) {
  std::string json = json_string(text);
  if (text.ends_with('\\')) json.replace(json.size() - 2, 1, "u005c");
  return json;
}

}  // namespace

ChromeTrace::ChromeTrace(std::string path) : path_(std::move(path)) { batch_.append(kOpening); }

void ChromeTrace::name_track(Track track, std::string_view process, std::string_view thread) {
  for (const auto& [key, name] : {std::pair("process_name", process), {"thread_name", thread}}) {
    fmt::format_to(
        fmt::appender(batch_),
        ",\n{{\"ph\":\"M\",\"name\":\"{}\",\"pid\":{},\"tid\":{},\"args\":{{\"name\":{}}}}}", key,
        track.process, track.thread, quoted(name));
  }
}

void ChromeTrace::add_span(Track track, const Span& span) {
  const fmt::appender out(batch_);
  fmt::format_to(out,
                 FMT_COMPILE(",\n{{\"ph\":\"X\",\"name\":{},\"cat\":\"{}\",\"pid\":{},\"tid\":{}"),
                 quoted(span.name), span.category, track.process, track.thread);
  append_microseconds("ts", span.start - origin_);
  append_microseconds("dur", span.duration);
  std::string_view separator = R"(,"args":{)";
  for (const auto& [key, text] : {std::pair("type", span.type), {"caveat", span.caveat}}) {
    if (!text.empty())
      fmt::format_to(out, "{}\"{}\":{}", std::exchange(separator, ","), key, quoted(text));
  }
  batch_.append(std::string_view(separator == "," ? "}}" : "}"));
}

void ChromeTrace::add_counter(int process, std::string_view name, Nanoseconds time, double value) {
  fmt::format_to(fmt::appender(batch_),
                 ",\n{{\"ph\":\"C\",\"name\":{},\"pid\":{},\"tid\":0,\"args\":{{\"value\":{}}}",
                 quoted(name), process, value);
  append_microseconds("ts", time - origin_);
  batch_.push_back('}');
}

void ChromeTrace::flush(std::int64_t dropped) {
  const std::string closing =
      fmt::format("\n],\"otherData\":{{\"dropped_events\":{}}}}}\n", dropped);
  const auto size = std::ssize(batch_);
  batch_.append(closing);
  try {
    if (!failure_) {
      write_batch();
      end_of_events_ += size;
      closing_ = closing;
    }
  } catch (const Error& error) {
    failure_ = error;
    std::ignore = ftruncate(file_.get(), end_of_events_) == 0 && write_at_end(closing_);
    if (draft_) draft_->take_back();
    file_ = FileDescriptor();
    draft_.reset();  // The result may need its room.
  }
  batch_.clear();
}

void ChromeTrace::finish() {
  if (failure_) throw Error(*failure_);
  if (draft_ && is_stream(path_)) draft_->commit();
}

void ChromeTrace::write_batch() {
  const bool is_first = !draft_;
  if (is_first) file_ = draft_.emplace(path_).create();
  if (!write_at_end({batch_.data(), batch_.size()})) throw cannot_write(path_);
  if (is_first && !is_stream(path_)) draft_->commit_for_now();
}

const std::string& ChromeTrace::quoted(std::string_view text) {
  if (const auto known = quoted_.find(text); known != quoted_.end()) return known->second;
  return quoted_.emplace(text, string_for_perfetto(text)).first->second;
}

void ChromeTrace::append_microseconds(std::string_view key, Nanoseconds time) {
  fmt::format_to(fmt::appender(batch_), FMT_COMPILE(",\"{}\":{}.{:03}"), key, time / 1000,
                 time % 1000);
}

bool ChromeTrace::write_at_end(std::string_view text) const {
  return lseek(file_.get(), end_of_events_, SEEK_SET) >= 0 &&
         write_all(file_.get(), std::as_bytes(std::span(text)));
}

}  // namespace nnlap
