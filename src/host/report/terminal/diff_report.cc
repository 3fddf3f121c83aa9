#include "host/report/terminal/diff_report.h"

#include "core/base/text.h"
#include "host/report/text/diff_phrases.h"
#include "host/report/text/escapes.h"
#include "host/report/text/phrases.h"

namespace nnlap {

void write_diff(Page& page, const Diff& diff) {
  constexpr std::size_t kMostChanges = 20;
  page.line(diff_headline(diff), diff.count_regressed() == 0 ? Tone::kGood : Tone::kBad);
  page.line();
  const Table table = diff_table(diff);
  page.table(table.rows, table.alignment);
  for (const CellDiff& cell : diff.cells) {
    const std::vector<std::string> lines = findings_of(cell);
    if (lines.empty()) continue;
    page.line();
    page.add("  ").line(cell.cell.text(), Tone::kStrong);
    for (const std::string& line : lines) page.add("    ").line(line);
  }
  const std::vector<std::string> changes = other_changes(diff);
  const std::vector<std::string> warnings = warnings_of(diff.cells);
  if (!changes.empty() || !warnings.empty()) page.line();
  page.fields("Warnings", warnings, warnings.size());
  page.fields("Changed", changes, kMostChanges);
}

std::string to_markdown(const Diff& diff) {
  std::string text = fmt::format("**{}**\n\n", as_markdown(diff_headline(diff)));
  for (const CellDiff& cell : diff.cells) {
    const std::vector<std::string> lines = findings_of(cell);
    if (lines.empty()) continue;
    text += fmt::format("- {}\n", as_markdown(trim(cell.cell.text())));
    for (const std::string& line : lines) text += fmt::format("  - {}\n", as_markdown(trim(line)));
  }
  text += (text.ends_with("\n\n") ? "" : "\n") + to_markdown(diff_table(diff));
  const std::vector<std::string> warnings = warnings_of(diff.cells);
  if (!warnings.empty()) text += "\nWarnings:\n\n";
  for (const std::string& line : warnings) text += fmt::format("- {}\n", as_markdown(line));
  const std::vector<std::string> changes = other_changes(diff);
  if (!changes.empty()) text += "\nWhat else changed:\n\n";
  for (const std::string& line : changes) text += fmt::format("- {}\n", as_markdown(line));
  return text;
}

std::string to_junit(const Diff& diff) {
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"nnlap diff\" "
      "tests=\"{}\" failures=\"{}\">\n",
      diff.cells.size(), diff.count_regressed());
  for (const CellDiff& cell : diff.cells) {
    text += fmt::format("<testcase classname=\"{}\" name=\"{}\">\n", as_markup(cell.cell.model),
                        as_markup(cell.cell.text()));
    if (!cell.regressions.empty()) {
      text += fmt::format(R"(<failure type="{}" message="{}">)", name_of(cell.regressions.front()),
                          as_markup(explain(cell, cell.regressions.front())));
      for (const std::string& line : findings_of(cell)) text += as_markup(line) + "\n";
      text += "</failure>\n";
    } else if (cell.seems_slower(diff.threshold)) {
      const TimeChange& time = cell.most_grown();
      text += fmt::format("<skipped message=\"{}{}: {}{}\"/>\n", prefix_of(time.part),
                          describe(Verdict::kUndecided, time.estimate), describe(time.estimate),
                          time.cause.empty() ? "" : "; " + as_markup(time.cause));
    }
    text += fmt::format("<system-out>{} → {}\n", time_of_side(cell, cell.before),
                        time_of_side(cell, cell.after));
    for (const std::string& line : warnings_of({&cell, 1})) text += as_markup(line) + "\n";
    for (const Change& change : cell.changes) text += as_markup(change_text(change)) + "\n";
    text += "</system-out>\n</testcase>\n";
  }
  return text + "</testsuite>\n</testsuites>\n";
}

}  // namespace nnlap
