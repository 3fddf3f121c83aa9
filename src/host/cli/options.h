#pragma once

#include <CLI/App.hpp>

#include "host/cli/arguments.h"

// The groups of options from which commands are put together.
namespace nnlap {

// Adds options under one heading of a command's help.
class OptionGroup {
 public:
  OptionGroup(CLI::App& command, std::string heading)
      : command_(&command), heading_(std::move(heading)) {}

  // `read` takes the option's text. Its errors gain the option's name.
  CLI::Option* value(const std::string& names, const std::string& placeholder,
                     const std::string& help,
                     const std::function<void(const std::string&)>& read) const;

  CLI::Option* text(const std::string& names, const std::string& placeholder,
                    const std::string& help, std::string& target) const;

  // May be repeated, with one value each time.
  CLI::Option* list(const std::string& names, const std::string& placeholder,
                    const std::string& help, std::vector<std::string>& target) const;

  // As above, with each value read by `read`.
  template <typename Item>
  CLI::Option* list(const std::string& names, const std::string& placeholder,
                    const std::string& help, std::vector<Item>& target,
                    Item (*read)(std::string_view)) const {
    return value(names, placeholder, help,
                 [&target, read](const std::string& text) { target.push_back(read(text)); })
        ->take_all();
  }

  CLI::Option* flag(const std::string& names, const std::string& help, bool& target,
                    bool when_given = true) const;

 private:
  CLI::App* command_;
  std::string heading_;
};

// The arguments that can be read only once the whole command line is known.
struct PendingArguments {
  std::vector<std::string> plans;
  bool trust_plans = false;
  std::vector<std::string> after_reshape;  // Shapes, unless one turns out to be a model's path.
};

void add_model_options(CLI::App& command, ModelRequest& model);
void add_device_options(CLI::App& command, RunnerOptions& runner);
void add_condition_options(CLI::App& command, RunRequest& request);  // Includes the device's.
void add_input_options(CLI::App& command, RunRequest& request, PendingArguments& pending);
void add_timing_options(CLI::App& command, RunRequest& request);
void add_memory_option(CLI::App& command, RunRequest& request);
void add_timeout_option(CLI::App& command, RunnerOptions& runner);
void add_scenario_options(CLI::App& command, Scenario& scenario);  // After the timing's.
void add_check_options(CLI::App& command, OutputRequest& outputs);

// After the check's. refuse_fed_accuracy follows once all is parsed.
void add_accuracy_options(CLI::App& command, AccuracyRequest& accuracy);
void refuse_fed_accuracy(const RunRequest& request);

void add_report_options(CLI::App& command, ReportFiles& reports);
void add_record_options(CLI::App& command, Records& records);
void add_placing_options(CLI::App& command, PlacingRequest& placing, PendingArguments& pending);

}  // namespace nnlap
