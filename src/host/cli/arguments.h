#pragma once

#include <string>
#include <variant>

#include "host/commands/exec.h"
#include "host/doctor/doctor.h"
#include "host/history/diff.h"
#include "host/kit/kit.h"
#include "host/request/generate_request.h"
#include "host/suite/suite.h"

namespace nnlap {

struct ReportFiles {
  std::string html;
  std::string csv;
  std::string markdown;
};

// What a measuring command keeps besides its result.
struct Records {
  std::string log;
  std::string trace;
  std::string dot;
  std::string plan;
  std::int64_t trace_limit = 1'000'000;
  bool tracy = false;
  std::string tracy_library = "libTracyClient.so";
  Nanoseconds tracy_wait = 30 * kSecond;
  bool verbose = false;
  ReportFiles reports;
  std::vector<std::string> command_line;
};

struct RunCommand {
  RunRequest request;
  std::optional<BackendSpec> backend;
  Records records;
};

struct CompareCommand {
  ComparisonRequest request;
  Records records;
};

struct ProfileCommand {
  ComparisonRequest request;
  Records records;
  std::int64_t top = 20;
};

struct PlanCommand {
  PlanRequest request;
  Records records;
};

struct TuneCommand {
  TuneRequest request;
  Records records;
};

struct GenerateCommand {
  GenerateRequest request;
  Records records;
};

struct InspectCommand {
  ModelRequest model;
};

struct BackendsCommand {
  RunnerOptions runner;
};

struct DevicesCommand {
  std::vector<Device> devices;
  RunnerOptions runner;
  bool clear = false;
};

struct DoctorCommand {
  DoctorRequest request;
  bool verbose = false;
};

struct KitCommand {
  KitRequest request;
};

struct ExecCommand {
  ExecRequest request;
};

struct SuiteCommand {
  std::string path;
  std::string output;
  std::vector<std::string> backends;
  std::vector<std::string> devices;
  std::vector<std::string> cell_options;
  std::size_t jobs = 1;
  bool fresh = false;
  bool resume = false;
  bool dry_run = false;
  std::string against;
  DiffRules rules;
  ReportFiles reports;
};

struct DiffCommand {
  std::string before;
  std::string after;
  DiffRules rules;
  std::string html;
  std::string markdown;
  std::string junit;
};

struct ReportCommand {
  std::vector<std::string> paths;
  double threshold = kDefaultThreshold;
  ReportFiles reports;
};

struct CompatCommand {
  std::string tool;
  std::vector<std::string> arguments;
  std::string link_folder;
};

// --help or --version.
struct PrintCommand {
  std::string text;
};

using Command =
    std::variant<PrintCommand, RunCommand, CompareCommand, ProfileCommand, PlanCommand, TuneCommand,
                 GenerateCommand, InspectCommand, BackendsCommand, DevicesCommand, DoctorCommand,
                 KitCommand, ExecCommand, SuiteCommand, DiffCommand, ReportCommand, CompatCommand>;

struct Arguments {
  Command command;
  std::string json;  // A path, "-" or nothing.
};

// The first word is the program's name.
Arguments parse_arguments(const std::vector<std::string>& words);

CommandSyntax command_syntax();

}  // namespace nnlap
