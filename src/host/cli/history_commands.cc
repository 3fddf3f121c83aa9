#include "host/cli/history_commands.h"

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "host/cli/report_files.h"
#include "host/history/documents.h"
#include "host/report/documents/html/diff_page.h"
#include "host/report/documents/html/trend_page.h"
#include "host/report/terminal/diff_report.h"
#include "host/report/terminal/history_report.h"
#include "host/report/text/digest.h"

namespace nnlap {

int execute(const DiffCommand& command, Outlet& outlet) {
  const std::vector<Findings> before = read_documents({&command.before, 1});
  const std::vector<Findings> after = read_documents({&command.after, 1});
  const Diff diff = diff_results(before, after, command.rules);
  write_diff(outlet.report(), diff);
  if (!command.html.empty())
    replace_file(command.html, to_html(diff, command.before, command.after));
  if (!command.markdown.empty()) replace_file(command.markdown, to_markdown(diff));
  if (!command.junit.empty()) replace_file(command.junit, to_junit(diff));
  outlet.deliver([&] { return to_json(diff); });
  return diff.count_regressed() == 0 ? 0 : 1;
}

int execute(const ReportCommand& command, Outlet& outlet) {
  const auto& [html, csv, markdown] = command.reports;
  const bool prints = html.empty() && csv.empty() && markdown.empty();
  const StoredResults stored = read_stored_results(command.paths);
  if (const std::vector<Night> nights = sort_into_nights(stored); !nights.empty()) {
    const History history = follow_cells(nights, command.threshold);
    if (!html.empty()) replace_file(html, to_html(history));
    write_reports({.csv = csv}, stored.documents);
    if (!markdown.empty()) replace_file(markdown, to_markdown(make_history_digest(history)));
    if (prints) write_history(outlet.report(), make_history_digest(history));
  } else {
    write_reports(command.reports, stored.documents);
    if (prints) write_digest(outlet.report(), make_digest(stored.documents));
  }
  outlet.deliver({});
  return 0;
}

}  // namespace nnlap
