#include "host/cli/footprints.h"

#include <algorithm>

#include "host/files/recognition.h"
#include "host/files/requests.h"
#include "host/history/documents.h"

namespace nnlap {
namespace {

void add_paths(Footprint& footprint, const ReportFiles& reports) {
  footprint.writes("--html", reports.html, Content::kReport);
  footprint.writes("--csv", reports.csv, Content::kReport);
  footprint.writes("--markdown", reports.markdown, Content::kReport);
}

void add_records(Footprint& footprint, const Records& records,
                 const char* plan_flag = "--save-plan") {
  if (records.tracy) footprint.reads(records.tracy_library, "Tracy's library");
  footprint.writes("--log", records.log);
  footprint.writes("--trace", records.trace);
  footprint.writes("--dot", records.dot);
  footprint.writes(plan_flag, records.plan);
  add_paths(footprint, records.reports);
}

// A folder may hold the last diff beside the results, and the next may replace it. Only what
// --json names is looked into, since there may be thousands of files.
void add_results(Footprint& footprint, const std::string& path) {
  for (const std::filesystem::path& file : files_searched_for_results(path)) {
    const auto is_it = [&](const OutputFile& output) {
      std::error_code absent;
      return output.flag == "--json" && std::filesystem::equivalent(output.path, file, absent);
    };
    if (std::ranges::none_of(footprint.files, is_it) || !is_diff_document(file))
      footprint.reads(file, "among the results");
  }
}

struct PathLister {
  Footprint* footprint;

  void operator()(const RunCommand& run) const {
    add_paths(*footprint, run.request);
    if (run.backend) add_paths(*footprint, *run.backend);
    add_records(*footprint, run.records);
  }
  void operator()(const CompareCommand& compare) const {
    add_paths(*footprint, compare.request);
    add_records(*footprint, compare.records);
  }
  void operator()(const ProfileCommand& profile) const {
    add_paths(*footprint, profile.request);
    add_records(*footprint, profile.records);
  }
  void operator()(const PlanCommand& plan) const {
    add_paths(*footprint, plan.request);
    add_records(*footprint, plan.records, "--output");
  }
  void operator()(const TuneCommand& tune) const {
    add_paths(*footprint, tune.request);
    add_records(*footprint, tune.records);
  }
  void operator()(const GenerateCommand& generate) const {
    add_paths(*footprint, generate.request);
    add_records(*footprint, generate.records);
  }
  void operator()(const InspectCommand& inspect) const {
    footprint->reads_model(inspect.model.path);
  }
  void operator()(const ExecCommand& exec) const { add_paths(*footprint, exec.request); }
  void operator()(const DoctorCommand& doctor) const {
    for (const BackendSpec& backend : doctor.request.backends) add_paths(*footprint, backend);
  }
  void operator()(const SuiteCommand& suite) const {
    if (!suite.against.empty()) add_results(*footprint, suite.against);
    add_paths(*footprint, suite.reports);
  }
  void operator()(const DiffCommand& diff) const {
    for (const std::string& path : {diff.before, diff.after}) add_results(*footprint, path);
    footprint->writes("--html", diff.html, Content::kReport);
    footprint->writes("--markdown", diff.markdown, Content::kReport);
    footprint->writes("--junit", diff.junit, Content::kReport);
  }
  void operator()(const ReportCommand& report) const {
    for (const std::string& path : report.paths) add_results(*footprint, path);
    add_paths(*footprint, report.reports);
  }

  // Spelled out, so that a new command does not compile until its paths are listed.
  void operator()(const PrintCommand& /*print*/) const {}
  void operator()(const BackendsCommand& /*backends*/) const {}
  void operator()(const DevicesCommand& /*devices*/) const {}
  void operator()(const KitCommand& /*kit*/) const {}
  void operator()(const CompatCommand& /*compat*/) const {}
};

}  // namespace

Footprint footprint_of(const Arguments& arguments) {
  Footprint footprint;
  if (arguments.json != "-") footprint.writes("--json", arguments.json);
  std::visit(PathLister{&footprint}, arguments.command);
  return footprint;
}

}  // namespace nnlap
