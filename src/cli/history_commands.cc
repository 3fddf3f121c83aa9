#include "cli/history_commands.h"

#include <algorithm>
#include <filesystem>

#include "base/atomic_file.h"
#include "base/text.h"
#include "cli/report_files.h"
#include "history/documents.h"
#include "report/diff_report.h"
#include "report/digest.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

void refuse_losing(std::span<const StoredDocument> documents,
                   const std::vector<std::string>& written) {
  for (const std::string& path : written) {
    std::error_code absent;
    const auto is_it = [&](const StoredDocument& stored) {
      return fs::equivalent(path, stored.path, absent);
    };
    if (fs::exists(path, absent) && std::ranges::any_of(documents, is_it))
      throw usage_error("{} is a result, and would be overwritten", path);
  }
}

}  // namespace

int execute(const DiffCommand& command, Outlet& outlet) {
  require_distinct_and_writable(
      {command.markdown, command.junit, outlet.json_has_stdout() ? "" : outlet.json_path()});
  for (const std::string& path : {command.markdown, command.junit}) require_report_name(path);
  const std::vector<StoredDocument> before = read_documents({&command.before, 1});
  const std::vector<StoredDocument> after = read_documents({&command.after, 1});
  for (const auto* side : {&before, &after})
    refuse_losing(*side, {command.markdown, command.junit, outlet.json_path()});
  const Diff diff = diff_results(cells_of(before), cells_of(after), command.rules);
  write_diff(outlet.report(), diff);
  if (!command.markdown.empty()) replace_file(command.markdown, to_markdown(diff));
  if (!command.junit.empty()) replace_file(command.junit, to_junit(diff));
  outlet.deliver([&] { return to_json(diff); });
  return diff.count_regressed() == 0 ? 0 : 1;
}

int execute(const ReportCommand& command, Outlet& outlet) {
  const auto& [html, csv, markdown] = command.reports;
  require_writable(command.reports);
  const std::vector<StoredDocument> documents = read_documents(command.paths);
  refuse_losing(documents, {html, csv, markdown});
  write_reports(command.reports, documents);
  if (html.empty() && csv.empty() && markdown.empty())
    write_digest(outlet.report(), make_digest(documents));
  outlet.deliver({});
  return 0;
}

}  // namespace nnlap
