#include "cli/report_files.h"

#include <algorithm>

#include "base/atomic_file.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "report/csv.h"
#include "report/digest.h"
#include "report/html/html.h"

namespace nnlap {

void require_distinct_and_writable(std::vector<std::string> paths) {
  std::erase(paths, "");
  for (const std::string& path : paths) {
    if (path == "-") throw usage_error("'-' is not a file here").with_hint("write /dev/stdout");
    if (std::ranges::count(paths, path) > 1) throw usage_error("{} would be written twice", path);
    require_writable(path);
  }
}

// `report -o old.json new.json` is an easy slip.
void require_report_name(const std::string& path) {
  if (std::ranges::count(tokens(".json .toml .tflite .onnx .circle .vmfb .mlir"),
                         extension_of(path)) != 0)
    throw usage_error("{} is no name for a report, and a file of yours might be lost", path);
}

void require_writable(const ReportFiles& files) {
  require_distinct_and_writable({files.html, files.csv, files.markdown});
  for (const std::string& path : {files.html, files.csv, files.markdown}) require_report_name(path);
}

void write_reports(const ReportFiles& files, std::span<const StoredDocument> documents) {
  if (!files.html.empty()) replace_file(files.html, to_html(documents));
  if (!files.csv.empty()) replace_file(files.csv, to_csv(documents));
  if (!files.markdown.empty()) replace_file(files.markdown, to_markdown(make_digest(documents)));
}

}  // namespace nnlap
