#include "cli/report_files.h"

#include "base/atomic_file.h"
#include "report/csv.h"
#include "report/digest.h"
#include "report/html/html.h"

namespace nnlap {

void write_reports(const ReportFiles& files, std::span<const StoredDocument> documents) {
  if (!files.html.empty()) replace_file(files.html, to_html(documents));
  if (!files.csv.empty()) replace_file(files.csv, to_csv(documents));
  if (!files.markdown.empty()) replace_file(files.markdown, to_markdown(make_digest(documents)));
}

}  // namespace nnlap
