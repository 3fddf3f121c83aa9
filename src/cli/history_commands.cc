#include "cli/history_commands.h"

#include <algorithm>
#include <filesystem>

#include "base/atomic_file.h"
#include "base/text.h"
#include "report/console.h"
#include "report/diff_report.h"
#include "report/digest.h"
#include "report/html/html.h"
#include "report/messages.h"
#include "report/units.h"
#include "suite/dispatch.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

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

// The suite's own paths start at its folder, but those typed beside it start here.
std::string anchored(std::string text) {
  for (const std::string_view mark :
       {"@", "--plan=", "--read-exec-time=", "lib=", "plugin=", "_dir=", "cmd:"}) {
    const std::size_t at = text.find(mark);
    if (at == std::string::npos) continue;
    const std::string rest = text.substr(at + mark.size());
    const std::string path =
        mark == "@" || mark.starts_with('-') ? rest : rest.substr(0, rest.find_first_of(", "));
    std::error_code absent;
    if (!fs::path(path).is_relative() || !fs::exists(path, absent) ||
        (mark == "cmd:" && !contains(path, "/")))
      continue;
    text.insert(at + mark.size(), (mark == "cmd:" ? shell_quoted(fs::current_path().string())
                                                  : fs::current_path().string()) +
                                      "/");
  }
  return text;
}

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

// `--runs 20 --no-check`, option by option.
std::vector<SuiteOption> options_in(std::span<const std::string> words) {
  std::vector<SuiteOption> options;
  for (const std::string& word : words) {
    if (word.starts_with("--"))
      options.push_back({{std::string(split(word.substr(2), '=').front())}});
    if (options.empty())
      throw usage_error("after --, write options by their long names, not '{}'", word);
    std::vector<std::string>& arguments = options.back().arguments;
    arguments = {anchored(arguments.empty() ? word : arguments.front() + "=" + word)};
  }
  return options;
}

Suite suite_of(const SuiteCommand& command) {
  Suite suite = read_suite(command.path);
  const auto replace = [](std::vector<Written>& list, std::span<const std::string> given) {
    if (!given.empty()) list.clear();
    for (const std::string& text : given) list.push_back({anchored(text)});
  };
  std::vector<SuiteOption> options = options_in(command.cell_options);
  const auto take_settings = [&](std::string_view name) {
    std::vector<Written> setting;
    for (const SuiteOption& option : options) {
      if (option.name.text == name)
        setting.push_back(
            {option.arguments.front().substr(option.arguments.front().find('=') + 1)});
    }
    std::erase_if(options, [&](const SuiteOption& option) { return option.name.text == name; });
    return setting;
  };
  const std::vector<Written> shapes = take_settings("shape");
  const std::vector<Written> dimensions = take_settings("dim");
  for (SuiteGroup& group : suite.groups) {
    replace(group.backends, command.backends);
    replace(group.devices, command.devices);
    if (!shapes.empty()) group.shapes = {shapes};
    if (!dimensions.empty()) group.dimensions = {dimensions};
    for (const SuiteOption& option : options)
      std::erase_if(group.options,
                    [&](const SuiteOption& own) { return own.name.text == option.name.text; });
    group.options.insert(group.options.end(), options.begin(), options.end());
  }
  return suite;
}

fs::path output_of(const SuiteCommand& command) {
  if (!command.output.empty()) return fs::absolute(command.output);
  const fs::path path = fs::canonical(command.path);
  return fs::absolute((is_directory(path) ? path.filename() : path.stem()).string() + "-results");
}

std::string outcome_in_brief(const StoredDocument& stored) {
  std::vector<std::string> outcomes;
  for (const StoredResult& result : cells_of({&stored, 1})) {
    outcomes.push_back(result.latency ? format_time(result.latency->median) +
                                            (result.has_wrong_outputs() ? ", wrong outputs" : "")
                                      : fmt::format("{}: {}", name_of(result.status),
                                                    split(result.error, '\n').front()));
  }
  return join(outcomes, "; ");
}

void write_work(Page& page, std::span<const Cell> cells, std::span<const Cell* const> waiting) {
  std::vector<Page::Row> rows{{"Task", "Model", "Shapes", "Backend", "Device", "State"}};
  for (const Cell& cell : cells) {
    const CellName& name = cell.name;
    rows.push_back({cell.task, name.model, name.shapes,
                    name.backend.empty() ? "its default" : name.backend, name.device,
                    std::ranges::binary_search(waiting, &cell) ? "to do" : "finished"});
  }
  page.table(rows, "llllll");
  page.line();
  page.line(fmt::format("  {} of {} to do", waiting.size(), count_of(std::ssize(cells), "cell")));
}

}  // namespace

int execute(const SuiteCommand& command, Outlet& outlet) {
  const Suite suite = suite_of(command);
  CellStore store(output_of(command));
  require_writable(command.reports);
  const fs::path started_in = fs::current_path();
  fs::current_path(suite.folder);
  Notices notices;
  const std::vector<Cell> cells = list_cells(suite, command_syntax(), notices);

  int status = 0;
  std::vector<const Cell*> waiting;
  for (const Cell& cell : cells) {
    const std::optional<int> earlier = command.fresh ? std::nullopt : store.finished(cell);
    if (!earlier) waiting.push_back(&cell);
    status = std::max(status, earlier.value_or(0));
  }
  std::size_t done = cells.size() - waiting.size();
  if (done > 0)
    notices.note(fmt::format("{} of {} had been finished; --fresh measures them again", done,
                             count_of(std::ssize(cells), "cell")));
  tell([&](Page& page) { write_notices(page, notices); });
  if (command.dry_run) {
    write_work(outlet.report(), cells, waiting);
    outlet.deliver({});
    return 0;
  }

  store.open(suite, cells, !command.output.empty());
  for (const Cell* cell : waiting) store.forget(*cell, command.fresh);
  try {
    dispatch_cells(waiting, store, command.jobs, [&](const Cell& cell, int cell_status) {
      status = std::max(status, cell_status);
      tell([&](Page& page) {
        page.add(fmt::format("[{}/{}] ", ++done, cells.size()), Tone::kFaint)
            .line(fmt::format("{} {}: {}", cell.task, cell.name.text(),
                              outcome_in_brief(store.read(cell))));
      });
    });
  } catch (const Interrupted&) {
    outlet.refuse(
        engine_error("interrupted after {} of {}", done, count_of(std::ssize(cells), "cell"))
            .with_hint("the same command resumes"));
    return 128 + interrupting_signal();
  }

  fs::current_path(started_in);
  const std::vector<StoredDocument> documents = read_documents(std::array{store.folder().string()});
  write_reports({.html = store.folder() / "report.html"}, documents);
  write_reports(command.reports, documents);
  write_digest(outlet.report(), make_digest(documents));
  outlet.report().line();
  outlet.report().field("Report", fs::proximate(store.folder() / "report.html").string());
  outlet.deliver({});
  return status;
}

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
