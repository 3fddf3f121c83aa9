#include "host/cli/history_commands.h"

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "host/cli/report_files.h"
#include "host/history/documents.h"
#include "host/report/terminal/diff_report.h"
#include "host/report/text/digest.h"

namespace nnlap {

int execute(const DiffCommand& command, Outlet& outlet) {
  const std::vector<Findings> before = read_documents({&command.before, 1});
  const std::vector<Findings> after = read_documents({&command.after, 1});
  const Diff diff = diff_results(before, after, command.rules);
  write_diff(outlet.report(), diff);
  if (!command.markdown.empty()) replace_file(command.markdown, to_markdown(diff));
  if (!command.junit.empty()) replace_file(command.junit, to_junit(diff));
  outlet.deliver([&] { return to_json(diff); });
  return diff.count_regressed() == 0 ? 0 : 1;
}

int execute(const ReportCommand& command, Outlet& outlet) {
  const auto& [html, csv, markdown] = command.reports;
  const std::vector<Findings> documents = read_documents(command.paths);
  write_reports(command.reports, documents);
  if (html.empty() && csv.empty() && markdown.empty())
    write_digest(outlet.report(), make_digest(documents));
  outlet.deliver({});
  return 0;
}

}  // namespace nnlap
