#include "host/cli/history_arguments.h"

#include "core/base/file.h"
#include "host/cli/options.h"
#include "host/cli/values.h"

namespace nnlap {
namespace {

CellBudget read_budget(const std::string& text,
                       const std::function<double(std::string_view)>& read_limit) {
  const std::size_t equals = text.rfind('=');
  return {equals == std::string::npos ? "*" : text.substr(0, equals),
          read_limit(text.substr(equals + 1))};
}

// A bare number would be read as seconds, and such a budget would never be broken.
double read_time_with_unit(std::string_view text) {
  if (parse_real(trim(text))) throw usage_error("'{}' needs a unit, as in 5ms", text);
  return static_cast<double>(read_seconds(text));
}

CLI::Option* add_threshold(const OptionGroup& group, double& threshold) {
  return group.value("--threshold", "PERCENT",
                     "The least that counts, in time or memory (default 5)",
                     [&](const auto& text) { threshold = read_percent(text) / 100; });
}

std::vector<CLI::Option*> add_limits(const OptionGroup& group, DiffRules& rules) {
  return {add_threshold(group, rules.threshold),
          group
              .value("--max-latency", "[MODEL=]TIME",
                     "A budget for the median, as in 5ms or 'face*=800us'",
                     [&](const auto& text) {
                       rules.latency_budgets.push_back(read_budget(text, read_time_with_unit));
                     })
              ->take_all(),
          group
              .value("--max-memory", "[MODEL=]SIZE", "A budget for the peak, as in 64MB",
                     [&](const auto& text) {
                       rules.memory_budgets.push_back(read_budget(text, read_kilobytes));
                     })
              ->take_all(),
          group.value("--max-drop", "X", "The least drop in accuracy that counts (default 0.1%)",
                      [&](const auto& text) { rules.max_drop = read_max_drop(text); }),
          group.flag("--accept-outputs",
                     "The model was meant to change, so other outputs are no regression",
                     rules.accept_outputs)};
}

}  // namespace

void add_suite(CLI::App& app, SuiteCommand& suite) {
  constexpr std::int64_t kMostJobs = 256;
  CLI::App& command =
      *app.add_subcommand("suite", "Measure many models, backends, devices and shapes");
  command.add_option("SUITE", suite.path, "A TOML file, or a folder of models")
      ->type_name("")
      ->required();
  command.footer("After -- come options for every cell, as in `-- --time=2`.");
  const OptionGroup group(command, "Suite");
  group.text("-o,--output", "FOLDER", "For the results (default NAME-results)", suite.output);
  group.list("-b,--backend", "SPEC", "In place of the file's backends", suite.backends);
  group.list("-d,--device", "DEVICE", "In place of the file's devices", suite.devices);
  group.value("--jobs", "N", "Cells at once on each cmd: device, such as a cluster",
              [&](const auto& text) { suite.jobs = read_count(text, 1, kMostJobs); });
  group.flag("--fresh", "Measure every cell, even of an unfinished suite", suite.fresh);
  group.flag("--resume", "Keep the unchanged cells, even of a finished suite", suite.resume)
      ->excludes("--fresh");
  group.flag("--dry-run", "List the work, and do none", suite.dry_run);
  const OptionGroup gate(command, "Gate");
  // An empty variable in a script must not turn the gate off.
  CLI::Option* const against = gate.value(
      "--against", "OLD", "Exit with 1 as diff would, but first measure slower cells again",
      [&](const std::string& text) { suite.against = read_nonempty(text); });
  for (CLI::Option* limit : add_limits(gate, suite.rules)) limit->needs(against);
  add_report_options(command, suite.reports);
}

void add_diff(CLI::App& app, DiffCommand& diff) {
  CLI::App& command =
      *app.add_subcommand("diff", "Exit with 1 if new results are worse than old ones");
  command.add_option("OLD", diff.before, "A result file, or a folder of them")
      ->type_name("")
      ->required();
  command.add_option("NEW", diff.after, "The same")->type_name("")->required();
  add_limits(OptionGroup(command, "Limits"), diff.rules);
  const OptionGroup output(command, "Output");
  output.text("--html", "FILE", "A page to send on", diff.html);
  output.text("--markdown", "FILE", "For a pull request", diff.markdown);
  output.text("--junit", "FILE", "JUnit XML, with a test case for each cell", diff.junit);
}

void add_report(CLI::App& app, ReportCommand& report) {
  CLI::App& command =
      *app.add_subcommand("report", "Turn results into a page, a table or Markdown");
  command
      .add_option("RESULT", report.paths,
                  "Result files, or folders of them; many nights' make a history")
      ->type_name("")
      ->required();
  add_threshold(OptionGroup(command, "History"), report.threshold);
  OptionGroup(command, "Output")
      .value("-o,--output", "FILE", "HTML, unless it ends in .csv or .md",
             [&](const std::string& text) {
               const std::string extension = extension_of(read_nonempty(text));
               std::string& as_text =
                   extension == ".csv" ? report.reports.csv : report.reports.markdown;
               (extension == ".csv" || extension == ".md" ? as_text : report.reports.html) = text;
             });
  add_report_options(command, report.reports);
}

}  // namespace nnlap
