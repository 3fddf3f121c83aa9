#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "host/cli/arguments.h"
#include "host/cli/options.h"

namespace nnlap {

// The commands that take models: run, compare, profile, plan, tune, generate and inspect.
class MeasuringArguments {
 public:
  // `app` writes into this object as it parses.
  explicit MeasuringArguments(CLI::App& app);
  MeasuringArguments(const MeasuringArguments&) = delete;
  MeasuringArguments& operator=(const MeasuringArguments&) = delete;

  // After parsing. Refuses options that do not go together.
  Command take(const std::string& name, const std::vector<std::string>& command_line);

 private:
  std::vector<std::string> models_;
  PendingArguments pending_;
  RunCommand run_;
  CompareCommand compare_;
  ProfileCommand profile_;
  PlanCommand plan_;
  TuneCommand tune_;
  GenerateCommand generate_;
  InspectCommand inspect_;
};

}  // namespace nnlap
