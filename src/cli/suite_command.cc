#include "cli/suite_command.h"

#include <algorithm>
#include <filesystem>

#include "base/interrupt.h"
#include "base/text.h"
#include "cli/report_files.h"
#include "history/documents.h"
#include "report/console.h"
#include "report/digest.h"
#include "report/messages.h"
#include "report/units.h"
#include "suite/dispatch.h"
#include "suite/sources.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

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

}  // namespace nnlap
