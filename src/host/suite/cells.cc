#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/base/hash.h"
#include "core/base/text.h"
#include "host/request/observer.h"
#include "host/suite/language_models.h"
#include "host/suite/source_state.h"
#include "host/suite/sources.h"
#include "host/suite/suite.h"
#include "host/workload/backend_choice.h"
#include "host/workload/make_plan.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::string_view kGenerate = "generate";
constexpr auto kTasks = std::to_array<std::string_view>({"run", "profile", "plan", kGenerate});

// The suite sets these itself, or every cell would write the one file.
constexpr auto kSuitesOwnOptions = std::to_array<std::string_view>(
    {"backend", "device", "shape",     "dim",  "name",        "help",           "json",
     "html",    "csv",    "markdown",  "log",  "dot",         "trace",          "output",
     "costs",   "export", "save-plan", "dump", "dump-inputs", "write-exec-time"});

template <typename Body>
decltype(auto) at_place(const Written& written, const Body& body) {
  return written.place.empty() ? body() : in_context(written.place, body);
}

std::string folder_name(const Cell& cell) {
  constexpr std::size_t kLongestName = 100;
  const CellName& name = cell.name;
  const std::string whole =
      join(Words{name.model, name.shapes, name.backend, name.device, cell.task}, " ");
  std::string plain = join(Words{fs::path(name.model).filename(), name.backend, cell.task}, "--")
                          .substr(0, kLongestName);
  std::ranges::replace_if(
      plain, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
  return fmt::format("{}-{}", plain,
                     content_hash(std::array{std::as_bytes(std::span(whole))}).substr(0, 8));
}

class CellLister {
 public:
  CellLister(const CommandSyntax& syntax, Footprint& footprint, Notices& notices)
      : syntax_(&syntax), footprint_(&footprint), notices_(&notices) {}

  void add(SuiteGroup group) {
    if (group.models.empty()) throw usage_error("a suite, or each of its groups, needs `models`");
    if (group.devices.empty()) group.devices = {{"local"}};
    for (const Written& task : group.tasks) {
      if (std::ranges::count(kTasks, task.text) == 0)
        throw usage_error("{}: '{}' is not run, profile, plan or generate", task.place, task.text);
    }
    for (const SuiteOption& option : group.options) {
      at_place(option.name, [&] { check_option(option); });
      options_.emplace(option.name.text, option.name);
    }
    check_settings(group.shapes, "--shape=");
    check_settings(group.dimensions, "--dim=");
    for (Written& device : group.devices)
      device.text = at_place(device, [&] { return parse_device(device.text).text(); });
    std::vector<BackendSpec> backends;
    for (const Written& backend : group.backends)
      at_place(backend, [&] { add_backends(backend.text, backends); });

    for (const Written& entry : group.models) {
      at_place(entry, [&] {
        for (const SuiteModel& model : find_models(entry.text)) add_entry(group, model, backends);
      });
    }
  }

  std::vector<Cell> cells() && {
    if (cells_.empty())
      throw usage_error("none of the backends can open any of the models").with_hint(omission_);
    for (const auto& [name, written] : options_) {
      if (!used_options_.contains(name))
        throw usage_error("{}{}none of the suite's tasks takes '{}'", written.place,
                          written.place.empty() ? "" : ": ", name);
    }
    return std::move(cells_);
  }

 private:
  void check_option(const SuiteOption& option) const {
    const std::string& name = option.name.text;
    const auto* const task = std::ranges::find_if(
        kTasks, [&](std::string_view each) { return syntax_->takes(std::string(each), name); });
    if (task == kTasks.end() || std::ranges::count(kSuitesOwnOptions, name) != 0) {
      throw usage_error("'{}' is not a key of a suite", name)
          .with_hint(
              "the keys are models, backends, devices, shapes, dims, tasks, name, and those "
              "options of run, profile, plan and generate that name no output");
    }
    Words command{std::string(*task), "model"};
    command.insert(command.end(), option.arguments.begin(), option.arguments.end());
    if (name != "trust-plan" && !name.starts_with("tracy-")) syntax_->parse(command);
  }

  void check_settings(std::span<const std::vector<Written>> settings,
                      const std::string& flag) const {
    for (const std::vector<Written>& setting : settings) {
      for (const Written& value : setting)
        at_place(value, [&] { syntax_->parse({"run", "model", flag + value.text}); });
    }
  }

  void add_backends(const std::string& text, std::vector<BackendSpec>& backends) const {
    for (BackendSpec backend : parse_backend_sweep(text)) {
      const EngineFacts& engine = find_engine(runner_, backend.engine);
      backend.variant = with_defaults({backend.engine, backend.variant}, engine, {}).variant;
      backends.push_back(std::move(backend));
    }
  }

  // The files in a GenAI folder get the tasks and the backends that the folder cannot take.
  void add_entry(const SuiteGroup& group, const SuiteModel& model,
                 const std::vector<BackendSpec>& backends) {
    const std::size_t before = cells_.size();
    add_model(group, model, backends);
    if (!is_genai_folder(model.path)) return;
    SuiteGroup rest = group;
    if (cells_.size() > before && backends.empty()) {
      std::erase_if(rest.tasks, [](const Written& task) { return task.text == kGenerate; });
      if (rest.tasks.empty()) return;
    }
    for (const SuiteModel& file : find_models_within(model.path)) add_model(rest, file, backends);
  }

  void add_model(const SuiteGroup& group, const SuiteModel& found,
                 std::vector<BackendSpec> backends) {
    const std::string& model = found.path;
    // A model that cannot be opened keeps its cells, each of which will say why.
    const std::optional<Workload> workload = peek_at_workload(model, "");
    const FormatTraits* const generating = generating_format_of(model, workload);
    const bool named_any = !backends.empty();
    std::erase_if(backends, [&](const BackendSpec& backend) {
      const EngineFacts& engine = find_engine(runner_, backend.engine);
      if (workload ? can_take(engine, *workload)
                   : generating == nullptr || engine.opens(generating->name))
        return false;
      notices_->note(fmt::format("{} has no cells for {} models, which it cannot open", engine.name,
                                 workload ? workload->format : generating->name));
      return true;
    });
    if (named_any && backends.empty()) return;
    Words tasks = tasks_for(group, found, workload);
    if (tasks.empty()) return;

    Cell cell{{group.name.empty() ? model : fmt::format("{}: {}", group.name, model)}, "", model};
    cell.sources = state_of({model, "a model of the suite", Reading::Kind::kModel});
    if (std::erase(tasks, kGenerate) != 0) add_generation(group, cell, workload, backends);
    for (const Words& shapes : settings_of(group.shapes, "--shape=")) {
      for (const Words& dimensions : settings_of(group.dimensions, "--dim=")) {
        cell.arguments = shapes;
        cell.arguments.insert(cell.arguments.end(), dimensions.begin(), dimensions.end());
        Words values;
        for (const std::string& argument : cell.arguments)
          values.push_back(argument.substr(argument.find('=') + 1));
        cell.name.shapes = join(values);
        for (const std::string& task : tasks) add_task(group, cell, task, backends);
      }
    }
  }

  // A model that the suite names keeps every task, and fails at one that does not suit it.
  Words tasks_for(const SuiteGroup& group, const SuiteModel& model,
                  const std::optional<Workload>& workload) {
    const FormatTraits* const generating = generating_format_of(model.path, workload);
    Words tasks;
    for (const Written& task : group.tasks) tasks.push_back(task.text);
    if (tasks.empty()) tasks.emplace_back(generating != nullptr ? kGenerate : "run");
    if (model.mention == Mention::kNamed) return tasks;

    std::erase_if(tasks, [&](const std::string& task) {
      std::string reason;
      if (task == kGenerate) reason = why_no_decoder(model.path, workload);
      if (generating != nullptr && task != kGenerate) reason = "it can only generate";
      if (generating != nullptr && reason.empty() && model.mention == Mention::kSearched)
        reason = why_not_unasked(group, *generating);
      if (reason.empty()) return false;
      omission_ = fmt::format("{} has no {} cell: {}", model.path, task, reason);
      notices_->note(omission_);
      return true;
    });
    return tasks;
  }

  // The engines of language models are optional. So a search must not fail for the lack of one,
  // unless the suite asks to generate.
  std::string why_not_unasked(const SuiteGroup& group, const FormatTraits& format) {
    const auto is_for_generating = [&](const SuiteOption& option) {
      return syntax_->takes(std::string(kGenerate), option.name.text) &&
             !syntax_->takes("run", option.name.text);
    };
    if (!group.tasks.empty() || !group.backends.empty() ||
        std::ranges::any_of(group.options, is_for_generating))
      return "";
    const EngineFacts& engine = engine_for(format);
    const auto is_local = [](const Written& device) {
      return parse_device(device.text).is_local();
    };
    if (!std::ranges::all_of(group.devices, is_local))
      return fmt::format("a device may lack {0}; -b {0} asks for it", engine.name);
    return installation_of(engine).failure;
  }

  const EngineFacts& engine_for(const FormatTraits& format) const {
    return *std::ranges::find_if(runner_.engines(), [&](const EngineFacts& engine) {
      return std::ranges::count(engine.home_formats, format.name) != 0;
    });
  }

  // A generation has no shapes. Its own sweeps stay within the cell.
  void add_generation(const SuiteGroup& group, Cell cell, const std::optional<Workload>& workload,
                      std::vector<BackendSpec> backends) {
    const bool named_any = !backends.empty();
    std::erase_if(backends, [&](const BackendSpec& backend) {
      if (!workload || opens_uncompiled(find_engine(runner_, backend.engine), *workload))
        return false;
      notices_->note(fmt::format("{} has no cells that generate from {} models", backend.engine,
                                 workload->format));
      return true;
    });
    if (named_any && backends.empty()) return;
    if (const FormatTraits* const format = generating_format_of(cell.model, workload))
      cell.sources += installation_of(engine_for(*format)).state;
    add_task(group, std::move(cell), std::string(kGenerate), std::move(backends));
  }

  struct Installation {
    std::string state;
    std::string failure;  // Empty if it loads.
  };

  // llama.cpp has no wheel, so only the runner can tell where it is.
  const Installation& installation_of(const EngineFacts& engine) {
    const auto [entry, is_new] = installations_.try_emplace(engine.name);
    if (!is_new) return entry->second;
    try {
      const fs::path library = identify(runner_, {engine.name, engine.variants.front()}).library;
      entry->second.state = state_.of(Reading{library}) + state_.of_companions(engine, library);
    } catch (const Error& error) {
      entry->second = {error.message() + "\n", error.message()};
      if (!error.hint().empty()) entry->second.failure += "; " + error.hint();
    }
    return entry->second;
  }

  void add_backend(Cell& cell, const BackendSpec& backend) {
    cell.arguments.push_back("--backend=" + backend.text());
    if (!backend.library.empty())
      cell.sources += state_.of_companions(find_engine(runner_, backend.engine), backend.library);
  }

  static std::vector<Words> settings_of(std::span<const std::vector<Written>> settings,
                                        const std::string& flag) {
    std::vector<Words> all(settings.empty() ? 1 : 0);
    for (const std::vector<Written>& setting : settings) {
      Words& words = all.emplace_back();
      for (const Written& value : setting) words.push_back(flag + value.text);
    }
    return all;
  }

  void add_task(const SuiteGroup& group, Cell cell, const std::string& task,
                std::vector<BackendSpec> backends) {
    cell.task = task;
    for (const SuiteOption& option : group.options) {
      if (!syntax_->takes(task, option.name.text)) continue;
      used_options_.insert(option.name.text);

      cell.arguments.insert(cell.arguments.end(), option.arguments.begin(), option.arguments.end());
    }
    const auto gives_threads = [](const std::string& word) {
      return word.starts_with("--threads");
    };
    if (std::ranges::none_of(cell.arguments, gives_threads)) {
      for (BackendSpec& backend : backends) backend.threads = backend.thread_count();
    }
    // The planner chooses among them all.
    if (task == "plan" || backends.empty()) {
      for (const BackendSpec& backend : backends) add_backend(cell, backend);
      if (task == "plan") cell.name.backend = kPlanEngine;
      add_on_each_device(group, cell);
      return;
    }
    for (const BackendSpec& backend : backends) {
      Cell own = cell;
      own.name.backend = backend.text();
      add_backend(own, backend);
      add_on_each_device(group, own);
    }
  }

  void add_on_each_device(const SuiteGroup& group, const Cell& anywhere) {
    for (const Written& device : group.devices) {
      Cell& cell = cells_.emplace_back(anywhere);
      cell.name.device = device.text;
      const std::string path = cell.model.starts_with('-') || cell.model.starts_with('[')
                                   ? "./" + cell.model
                                   : cell.model;
      cell.arguments.insert(cell.arguments.begin(), {cell.task, path, "--name=" + cell.name.model,
                                                     "--device=" + device.text});
      cell.sources += state_of_options(cell) + state_.of(parse_device(device.text));
      cell.folder = folder_name(cell);
      if (!folders_.insert(cell.folder).second)
        throw usage_error("{} is listed twice", cell.name.text())
            .with_hint("if two groups differ in their options, give each a `name`");
    }
  }

  std::string state_of(const Reading& reading) {
    if (known_paths_.emplace(reading.path, reading.kind).second)
      footprint_->reads(absolute(reading.path), reading.role, reading.kind);
    return state_.of(reading);
  }

  // Parsing the options also refuses options that exclude each other.
  const std::string& state_of_options(const Cell& cell) {
    Words options = cell.arguments;
    // The model and its name. A generation also reads files beside the model, such as a tokenizer.
    if (cell.task != kGenerate) options.erase(options.begin() + 1, options.begin() + 3);
    const auto [entry, is_new] = option_states_.try_emplace(std::move(options));
    if (!is_new) return entry->second;
    for (const Reading& reading : syntax_->parse(cell.arguments).readings) {
      if (reading.kind != Reading::Kind::kModel) entry->second += state_of(reading);
    }
    return entry->second;
  }

  const CommandSyntax* syntax_;
  Footprint* footprint_;
  Notices* notices_;
  // Only for what the runner knows of the engines.
  Runner runner_{{.exclusive = false}, silent_observer()};
  SourceState state_{runner_.engines()};
  std::set<std::pair<fs::path, Reading::Kind>> known_paths_;
  std::map<Words, std::string> option_states_;
  std::map<std::string, Installation> installations_;  // By engine.
  std::string omission_;  // The last that was noted, for a suite that is left with no cell.
  std::map<std::string, Written> options_;
  std::set<std::string> used_options_;
  std::vector<Cell> cells_;
  std::set<std::string> folders_;
};

}  // namespace

std::vector<Cell> list_cells(const Suite& suite, const CommandSyntax& syntax, Footprint& footprint,
                             Notices& notices) {
  CellLister lister(syntax, footprint, notices);
  for (const SuiteGroup& group : suite.groups) lister.add(group);
  return std::move(lister).cells();
}

}  // namespace nnlap
