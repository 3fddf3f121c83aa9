#include "report/messages.h"

#include <set>

#include "base/text.h"
#include "report/phrases.h"

namespace nnlap {
namespace {

void write_message(Page& page, std::string_view kind, Tone tone, std::string_view text,
                   std::string_view advice) {
  const auto lines = split(text, '\n');
  page.add(fmt::format("{}: ", kind), tone).line(lines.front());
  for (const std::string_view more : std::span(lines).subspan(1)) page.add("  ").line(trim(more));
  if (!advice.empty()) page.add("  hint: ", Tone::kFaint).line(advice);
}

}  // namespace

void write_error(Page& page, const Error& error) {
  write_message(page, "error", Tone::kBad, error.message(), error.hint());
}

void write_messages(Page& page, std::span<const Result> results) {
  std::set<std::string> written;
  const auto write_once = [&](std::string_view kind, Tone tone, const std::string& text,
                              std::string_view advice) {
    if (written.insert(text).second) write_message(page, kind, tone, text, advice);
  };
  for (const Result& result : results) {
    const std::string row =
        results.size() > 1 ? fmt::format("at {}: ", row_label(result, results)) : "";
    for (const std::string& note : result.notices.notes) write_once("note", Tone::kFaint, note, "");
    for (const Warning& warning : result.notices.warnings) {
      const bool in_all = std::ranges::all_of(results, [&](const Result& other) {
        return std::ranges::count(other.notices.warnings, warning.message, &Warning::message) != 0;
      });
      write_once("warning", Tone::kCaution, (in_all ? "" : row) + warning.message, warning.remedy);
    }
    if (result.expectation) {
      for (const OutputExpectation& output : result.expectation->outputs) {
        if (!output.met())
          write_once("mismatch", Tone::kBad, row + describe(output, result.expectation->samples),
                     "");
      }
    }
    if (result.error)
      write_once("error", Tone::kBad, row + result.error->message(), result.error->hint());
    if (result.status == Status::kInterrupted) {
      write_once("interrupted", Tone::kCaution,
                 row + (result.timing ? "the figures cover the runs that were finished"
                                      : "no run had been timed"),
                 "");
    }
  }
}

}  // namespace nnlap
