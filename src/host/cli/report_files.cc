#include "host/cli/report_files.h"

#include "core/base/atomic_file.h"
#include "host/report/documents/csv.h"
#include "host/report/documents/html/html.h"
#include "host/report/text/digest.h"

namespace nnlap {

void write_reports(const ReportFiles& files, std::span<const Findings> documents) {
  if (!files.html.empty()) replace_file(files.html, to_html(documents));
  if (!files.csv.empty()) replace_file(files.csv, to_csv(documents));
  if (!files.markdown.empty()) replace_file(files.markdown, to_markdown(make_digest(documents)));
}

}  // namespace nnlap
