#include "host/cli/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <memory>

#include "core/base/text.h"
#include "core/base/version.h"
#include "host/cli/device_arguments.h"
#include "host/cli/footprints.h"
#include "host/cli/history_arguments.h"
#include "host/cli/measuring_arguments.h"
#include "host/cli/outline.h"
#include "host/compat/tools.h"

namespace nnlap {
namespace {

// Through a link of its name, or after `compat`. Its arguments are its own to read.
std::optional<CompatCommand> as_another_tool(const std::vector<std::string>& words) {
  if (words.empty()) return std::nullopt;
  if (const std::string name = std::filesystem::path(words.front()).filename();
      std::ranges::count(compat::tool_names(), name) != 0)
    return CompatCommand{name, {words.begin() + 1, words.end()}};
  if (words.size() < 3 || words[1] != "compat" || words[2].starts_with('-')) return std::nullopt;
  return CompatCommand{words[2], {words.begin() + 3, words.end()}};
}

void add_compat(CLI::App& app, CompatCommand& compat) {
  CLI::App& command =
      *app.add_subcommand("compat", "Take another tool's flags, and print its output");
  command.footer("Or: nnlap compat TOOL ARGS, where TOOL is one of " + join(compat::tool_names()));
  OptionGroup(command, "Options")
      .text("--link", "FOLDER", "Make a link to nnlap there under each tool's name",
            compat.link_folder)
      ->required();
}

void add_completion(CLI::App& app, std::string& shell) {
  CLI::App& command = *app.add_subcommand("completion", "Print a shell's script for the Tab key");
  command.footer("As in `source <(nnlap completion bash)`.");
  command.add_option("SHELL", shell, "bash or zsh")->type_name("")->required();
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", fmt::format("nnlap {}", kVersion));
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(34);
    add_device_options(
        *app_.add_subcommand("backends", "List the backends, and how to get any that is missing"),
        backends_.runner);
    add_devices(app_, devices_);
    add_doctor(app_, doctor_);
    add_diff(app_, diff_);
    for (CLI::App* command : app_.get_subcommands({}))
      OptionGroup(*command, "Output")
          .text("--json", "FILE", "Write the result as JSON; - puts it alone on stdout", json_);
    add_suite(app_, suite_);
    add_report(app_, report_);
    add_exec(app_, exec_.request);
    add_kit(app_, kit_.request);
    add_compat(app_, compat_);
    add_completion(app_, shell_);
  }

  bool takes(const std::string& command, const std::string& option) const {
    return app_.get_subcommand(command)->get_option_no_throw("--" + option) != nullptr;
  }

  Arguments parse(const std::vector<std::string>& words) && {
    std::vector<std::string> own(words.begin() + (words.empty() ? 0 : 1), words.end());
    // CLI11 would take a word in brackets for a list.
    if (!own.empty() && (own.front() == "exec" || own.front() == "suite")) {
      const auto dashes = std::ranges::find(own, "--");
      exec_.request.command =
          suite_.cell_options = {dashes + (dashes == own.end() ? 0 : 1), own.end()};
      own.erase(dashes, own.end());
    }
    try {
      app_.parse(std::vector(own.rbegin(), own.rend()));
    } catch (const CLI::CallForVersion& version) {
      return {PrintCommand{fmt::format("{}\n", version.what())}};
    } catch (const CLI::Success&) {
      return {PrintCommand{app_.help()}};
    } catch (const CLI::ParseError& error) {
      throw usage_error("{}", error.what())
          .with_hint(fmt::format("see `nnlap {}--help`", chosen().empty() ? "" : chosen() + " "));
    }
    return {take_command(words), json_};
  }

 private:
  std::string chosen() const {
    return app_.get_subcommands().empty() ? "" : app_.get_subcommands().front()->get_name();
  }

  Command take_command(const std::vector<std::string>& words) {
    const std::string name = chosen();
    if (name.empty())
      throw usage_error("no command is given")
          .with_hint("try `nnlap run MODEL`, or see `nnlap --help`");
    if (name == "backends") return std::move(backends_);
    if (name == "devices") return std::move(devices_);
    if (name == "doctor") return std::move(doctor_);
    if (name == "kit") return std::move(kit_);
    if (name == "suite") return std::move(suite_);
    if (name == "diff") return std::move(diff_);
    if (name == "report") return std::move(report_);
    if (name == "compat") return std::move(compat_);
    if (name == "completion") return PrintCommand{completion_script(shell_, outline_of(app_))};
    if (name != "exec") return measuring_.take(name, words);
    if (exec_.request.command.empty())
      throw usage_error("no program is named")
          .with_hint("as in `nnlap exec -d adb -- ./program ARGS`");
    return std::move(exec_);
  }

  CLI::App app_{"How fast a neural network runs, on the engines that people ship.", "nnlap"};
  MeasuringArguments measuring_{app_};
  BackendsCommand backends_;
  DevicesCommand devices_;
  DoctorCommand doctor_;
  KitCommand kit_;
  SuiteCommand suite_;
  DiffCommand diff_;
  ReportCommand report_;
  ExecCommand exec_;
  CompatCommand compat_;
  std::string shell_;
  std::string json_;
};

}  // namespace

Arguments parse_arguments(const std::vector<std::string>& words) {
  if (auto tool = as_another_tool(words)) return {*std::move(tool)};
  return Parser().parse(words);
}

CommandSyntax command_syntax() {
  return {std::bind_front(&Parser::takes, std::make_shared<Parser>()),
          [](std::vector<std::string> command) {
            command.insert(command.begin(), "nnlap");
            return footprint_of(Parser().parse(command));
          }};
}

}  // namespace nnlap
