#include "host/cli/suite_command.h"

#include <algorithm>
#include <exception>
#include <filesystem>

#include "core/base/destination.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "host/cli/anchoring.h"
#include "host/cli/footprints.h"
#include "host/cli/report_files.h"
#include "host/files/clashes.h"
#include "host/history/documents.h"
#include "host/report/terminal/console.h"
#include "host/report/terminal/diff_report.h"
#include "host/report/terminal/messages.h"
#include "host/report/text/digest.h"
#include "host/report/text/units.h"
#include "host/suite/budgets.h"
#include "host/suite/recheck.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// A prompt stays as it is, whatever files its words may name.
std::string anchored_option(const std::string& option) {
  const std::size_t equals = option.find('=');
  const std::string_view name = std::string_view(option).substr(0, equals);
  if (name == "--prompt") return option;
  if (name != "--text" && name != "--tokenizer") return anchored(option);
  if (equals == std::string::npos || equals + 1 == option.size()) return option;
  return fmt::format("{}={}", name, fs::absolute(option.substr(equals + 1)).string());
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
    arguments = {anchored_option(arguments.empty() ? word : arguments.front() + "=" + word)};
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

std::string outcome_in_brief(const Findings& findings) {
  std::vector<std::string> outcomes;
  for (const Result& result : cell_results(findings)) {
    if (!result.timing) {
      outcomes.push_back(fmt::format("{}: {}", name_of(result.status), error_line(result)));
      continue;
    }
    outcomes.push_back(
        (result.generation ? speed_in_brief(result) : format_time(result.timing->summary.median)) +
        (result.has_wrong_outputs() ? ", wrong outputs" : ""));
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

// A suite's paths start at its own folder, and the command line's at the current one.
template <typename Body>
auto in_folder(const fs::path& folder, const Body& body) {
  const fs::path started_in = fs::current_path();
  fs::current_path(folder);
  auto result = body();
  fs::current_path(started_in);
  return result;
}

// Refuses an output that clashes with the cells' files.
std::vector<Cell> checked_cells(const SuiteCommand& command, const Suite& suite,
                                const fs::path& output, Notices& notices) {
  Footprint footprint = footprint_of({command});
  if (is_regular_file(suite.path)) footprint.reads(suite.path, "the suite");
  std::vector<std::string> entries{kSuiteIndex, kCellFolderPattern};
  // --html may name the page that the folder gets anyway.
  if (const std::string& html = command.reports.html;
      html.empty() || destination_of(html) != destination_of(output / kSuiteReport))
    entries.emplace_back(kSuiteReport);
  footprint.writes_into("--output", output, entries);

  std::vector<Cell> cells = in_folder(
      suite.folder, [&] { return list_cells(suite, command_syntax(), footprint, notices); });
  refuse_clashes(footprint);
  return cells;
}

struct Tally {
  int status = 0;
  std::size_t done = 0;
  bool measured_any = false;
  bool lost_device = false;
  bool interrupted = false;
  std::exception_ptr gate_error;  // Why the cells could not be judged.
};

Tally measure_cells(std::span<const Cell* const> waiting, const CellStore& store, std::size_t jobs,
                    Tally tally) {
  const std::size_t total = tally.done + waiting.size();
  try {
    dispatch_cells(waiting, store, jobs, [&](const Cell& cell, CellEnd end) {
      const Findings stored = store.read(cell);
      tally.status = std::max({tally.status, end.status, has_wrong_outputs(stored) ? 1 : 0});
      tally.measured_any |= store.stored_status(cell).has_value();
      tally.lost_device |= end.lost_device;
      tell([&](Page& page) {
        page.add(fmt::format("[{}/{}] ", ++tally.done, total), Tone::kFaint)
            .line(fmt::format("{} {}: {}", cell.task, cell.name.text(), outcome_in_brief(stored)));
      });
    });
  } catch (const Interrupted&) {
    tally.interrupted = true;
  }
  return tally;
}

// Read before anything is measured, so that a mistake costs no night.
std::optional<OldResults> baseline_of(const SuiteCommand& command, const fs::path& output) {
  if (command.against.empty()) return std::nullopt;
  if (std::error_code absent; fs::equivalent(command.against, output, absent)) {
    throw usage_error("--against names the folder that the new results go to")
        .with_hint("name another folder with -o");
  }
  OldResults baseline{read_documents({&command.against, 1}), command.rules};
  require_a_timing(baseline.documents);
  return baseline;
}

Tally recheck_cells(std::span<const Cell> cells, const OldResults& baseline, CellStore& store,
                    std::size_t jobs, Tally tally) {
  const auto on_end = [&](const Cell& cell, const Findings& repeat, CellEnd end) {
    tally.status = std::max({tally.status, end.status, has_wrong_outputs(repeat) ? 1 : 0});
    tell([&](Page& page) {
      page.add("[again] ", Tone::kFaint)
          .line(fmt::format("{} {}: {}", cell.task, cell.name.text(), outcome_in_brief(repeat)));
    });
  };
  try {
    recheck_suspects(cells, baseline, store, jobs, on_end);
  } catch (const Interrupted&) {
    tally.interrupted = true;
  } catch (const Error&) {
    // The suite must still finish, or the next gate would resume and judge tonight's results.
    tally.gate_error = std::current_exception();
  }
  return tally;
}

// Returns the exit status.
int report_against(const OldResults& baseline, std::span<const Findings> documents,
                   std::span<const Cell> cells, const CellStore& store, Page& page) {
  const Diff diff = diff_results(baseline.documents, documents, baseline.rules);
  page.line();
  write_diff(page, diff);
  std::vector<std::string> lines;
  for (const Cell& cell : cells) {
    const auto found = store.rechecks().find(cell.folder);
    if (found == store.rechecks().end()) continue;
    const auto& [tries, stands, cleared] = found->second;
    lines.push_back(fmt::format("{}: {}; try {} of {} stands", cell.name.text(),
                                cleared ? "cleared" : "not cleared", stands, tries));
  }
  if (!lines.empty()) page.line();
  page.fields("Repeated", lines, lines.size());
  return diff.count_regressed() == 0 ? 0 : 1;
}

void report_on(const CellStore& store, std::span<const Findings> documents,
               const ReportFiles& reports, Page& page) {
  write_reports({.html = store.folder() / kSuiteReport}, documents);
  write_reports(reports, documents);
  write_digest(page, make_digest(documents));
  page.line();
  page.field("Report", fs::proximate(store.folder() / kSuiteReport).string());
}

}  // namespace

int execute(const SuiteCommand& command, Outlet& outlet) {
  const Suite suite = suite_of(command);
  CellStore store(output_of(command));
  const std::optional<OldResults> baseline = baseline_of(command, store.folder());
  Notices notices;
  const std::vector<Cell> cells = checked_cells(command, suite, store.folder(), notices);
  if (baseline) refuse_idle_budgets(baseline->rules, baseline->documents, cells);
  if (!command.dry_run) store.take(suite, !command.output.empty());

  const bool resumes = command.resume || (!command.fresh && store.is_unfinished());
  Tally tally;
  std::vector<const Cell*> waiting;
  for (const Cell& cell : cells) {
    const std::optional<int> stored = resumes ? store.stored_status(cell) : std::nullopt;
    if (!stored) waiting.push_back(&cell);
    tally.status = std::max(tally.status, stored.value_or(0));
  }
  tally.done = cells.size() - waiting.size();
  const std::string all_cells = count_of(std::ssize(cells), "cell");
  if (tally.done > 0)
    notices.note(fmt::format("{} of {} had been finished; --fresh measures them again", tally.done,
                             all_cells));
  if (command.dry_run) {
    tell([&](Page& page) { write_notices(page, notices); });
    write_work(outlet.report(), cells, waiting);
    outlet.deliver({});
    return 0;
  }

  if (const auto kept = store.start(suite, cells, waiting, resumes))
    notices.note("the earlier results are now in " + fs::proximate(*kept).string());
  tell([&](Page& page) { write_notices(page, notices); });
  tally =
      in_folder(suite.folder, [&] { return measure_cells(waiting, store, command.jobs, tally); });
  if (baseline && !tally.interrupted) {
    tally = in_folder(suite.folder,
                      [&] { return recheck_cells(cells, *baseline, store, command.jobs, tally); });
  }
  if (tally.interrupted) {
    outlet.refuse(engine_error("interrupted after {} of {}", tally.done, all_cells)
                      .with_hint(command.fresh ? "the same command without --fresh resumes"
                                               : "the same command resumes"));
    return 128 + interrupting_signal();
  }
  // A device that stays away must not keep the other devices' results standing for ever.
  if (tally.lost_device && tally.measured_any) {
    write_note(outlet.messages(), "a device was lost, so the suite is unfinished, and will resume");
  } else {
    store.finish();
  }
  const std::vector<Findings> documents = read_documents(std::array{store.folder().string()});
  report_on(store, documents, command.reports, outlet.report());
  if (baseline && !tally.gate_error) {
    tally.status =
        std::max(tally.status, report_against(*baseline, documents, cells, store, outlet.report()));
  }
  outlet.deliver({});
  if (tally.gate_error) std::rethrow_exception(tally.gate_error);
  return tally.status;
}

}  // namespace nnlap
