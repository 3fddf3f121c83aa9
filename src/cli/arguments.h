#pragma once

#include <string>
#include <variant>

#include "study/exec.h"
#include "study/request.h"

namespace nnlap {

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
};

struct RunCommand {
  RunRequest request;
  std::optional<BackendSpec> backend;
  Records records;
};

struct CompareCommand {
  ContestRequest request;
  Records records;
};

struct ProfileCommand {
  ContestRequest request;
  Records records;
  std::int64_t top = 20;
};

struct PlanCommand {
  PlanRequest request;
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

struct ExecCommand {
  ExecRequest request;
};

// --help or --version.
struct PrintCommand {
  std::string text;
};

struct Arguments {
  std::variant<PrintCommand, RunCommand, CompareCommand, ProfileCommand, PlanCommand,
               InspectCommand, BackendsCommand, DevicesCommand, ExecCommand>
      command;
  std::string json;  // A path, "-" or nothing.
};

Arguments parse_arguments(int count, const char* const* values);

}  // namespace nnlap
