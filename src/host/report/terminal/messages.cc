#include "host/report/terminal/messages.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "host/report/text/phrases.h"

namespace nnlap {
namespace {

void write_message(Page& page, std::string_view kind, Tone tone, std::string_view text,
                   std::string_view advice) {
  page.add(fmt::format("{}: ", kind), tone).line(text);
  if (!advice.empty()) page.add("  hint: ", Tone::kFaint).line(advice);
}

// Only an engine's or a device's error has further lines: what it printed, with the model's names
// escaped. In any other message a line break is part of a name, and is shown as an escape.
void write_failure(Page& page, std::string_view subject, const Error& error) {
  const std::string_view message = error.message();
  const auto lines = error.fault() == Fault::kEngine ? split(message, '\n') : std::vector{message};
  page.add("error: ", Tone::kBad).add(subject).line(lines.front());
  std::set<std::string_view> shown{""};
  for (const std::string_view more : std::span(lines).subspan(1)) {
    if (shown.insert(trim(more)).second) page.add("  ").line(trim(more));
  }
  if (!error.hint().empty()) page.add("  hint: ", Tone::kFaint).line(error.hint());
}

class Messenger {
 public:
  Messenger(Page& page, std::span<const Result> results) : page_(&page), results_(results) {}

  void write(const Result& result) {
    const std::string row = prefix_of(result);
    for (const std::string& note : result.notices.notes) once("note", Tone::kFaint, note);
    for (const Warning& warning : result.notices.warnings) write(warning, result);
    if (result.expectation) {
      for (const OutputExpectation& output : result.expectation->outputs) {
        if (!output.met())
          once("mismatch", Tone::kBad, row + describe(output, result.expectation->samples));
      }
    }
    if (result.error && written_.insert(result.error->message()).second)
      write_failure(*page_, prefix_of_all_with(*result.error), *result.error);
    if (result.status == Status::kInterrupted) {
      const bool timed =
          std::ranges::any_of(results_, [](const Result& any) { return any.timing.has_value(); });
      once("interrupted", Tone::kCaution,
           timed ? "the figures cover the runs that were finished" : "no run had been timed");
    }
  }

 private:
  std::string prefix_of(const Result& result) const {
    if (results_.size() == 1) return {};
    return (is_shape_sweep(results_) ? "at " : "") + row_label(result, results_) + ": ";
  }

  std::string prefix_of_all_with(const Error& error) const {
    if (results_.size() == 1) return {};
    const auto has_it = [&](const Result& result) {
      return result.error && result.error->message() == error.message();
    };
    std::vector<std::string> labels;
    for (const Result& result : results_) {
      if (!has_it(result)) continue;
      std::string label = name_among(result, has_it);
      if (std::ranges::count(labels, label) == 0) labels.push_back(std::move(label));
    }
    return (is_shape_sweep(results_) ? "at " : "") + join(labels, " and ") + ": ";
  }

  // What holds for a generation at every setting is said once, of its label.
  std::string name_among(const Result& result, const auto& holds) const {
    const bool at_every_setting =
        result.generation && std::ranges::all_of(results_, [&](const Result& other) {
          return other.label != result.label || holds(other);
        });
    return at_every_setting ? result.label : row_label(result, results_);
  }

  void write(const Warning& warning, const Result& result) {
    const auto has_it = [&](const Result& other) {
      return other.error ||
             std::ranges::count(other.notices.warnings, warning.message, &Warning::message) != 0;
    };
    std::string prefix = std::ranges::all_of(results_, has_it) ? "" : prefix_of(result);
    if (result.generation && !prefix.empty()) {
      const bool is_of_machine =
          warning.code == WarningCode::kBusy || warning.code == WarningCode::kSharedCore;
      // Each setting has its own figure for the same trouble.
      if (is_of_machine && !written_.insert(std::string(name_of(warning.code))).second) return;
      prefix = (is_of_machine ? "at " + describe(result.generation->setting)
                              : name_among(result, has_it)) +
               ": ";
    }
    const bool new_remedy = written_.insert(warning.remedy).second;
    once("warning", Tone::kCaution, prefix + warning.message, new_remedy ? warning.remedy : "");
  }

  void once(std::string_view kind, Tone tone, const std::string& text,
            std::string_view advice = {}) {
    if (written_.insert(text).second) write_message(*page_, kind, tone, text, advice);
  }

  Page* page_;
  std::span<const Result> results_;
  std::set<std::string> written_;
};

// The tuner's table gives every other candidate's fate. If the original did not run, all errors
// count.
bool speaks_for_tuning(const Findings& findings, const Result& result) {
  if (!findings.tuning || !findings.tuning->original) return true;
  return &result == &findings.results[findings.winner.value_or(*findings.tuning->original)];
}

void write_gate(Page& page, const Findings& findings, const Gate& gate) {
  const auto against_baseline = [&](std::size_t index) {
    const RatioEstimate estimate = findings.ratio_at(gate, index).value_or(RatioEstimate{});
    return fmt::format("{} takes {} the time of {}", findings.results[index].label,
                       describe(estimate), findings.results.front().label);
  };
  for (const std::size_t index : gate.too_slow) {
    write_message(page, "too slow", Tone::kBad,
                  fmt::format("{}; the limit is {:g}% more", against_baseline(index), gate.percent),
                  "");
  }
  for (const std::size_t index : gate.in_doubt) {
    write_message(page, "warning", Tone::kCaution,
                  fmt::format("{}, which passes but does not rule out {:g}% more",
                              against_baseline(index), gate.percent),
                  "race for longer, with --time");
  }
}

}  // namespace

void write_error(Page& page, const Error& error) { write_failure(page, "", error); }

void write_note(Page& page, std::string_view text) {
  write_message(page, "note", Tone::kFaint, text, "");
}

void write_notices(Page& page, const Notices& notices) {
  for (const std::string& note : notices.notes) write_note(page, note);
  for (const Warning& warning : notices.warnings)
    write_message(page, "warning", Tone::kCaution, warning.message, warning.remedy);
}

void write_messages(Page& page, const Findings& findings) {
  Messenger messenger(page, findings.results);
  for (const Result& result : findings.results) {
    // What the planner tried and could not run is in its table, and is no error of the command's.
    const bool is_in_table = result.error && findings.planning && findings.winner;
    if (!is_in_table && speaks_for_tuning(findings, result)) messenger.write(result);
  }
  if (findings.loss) write_error(page, *findings.loss);
  if (findings.gate) write_gate(page, findings, *findings.gate);
}

}  // namespace nnlap
