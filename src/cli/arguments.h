#pragma once

#include <optional>
#include <string>
#include <variant>

#include "study/request.h"

namespace nnlap {

struct RunCommand {
  RunRequest request;
  bool verbose = false;
  std::string log;
};

struct InspectCommand {
  ModelRequest model;
};

struct BackendsCommand {};

// --help or --version.
struct PrintCommand {
  std::string text;
};

struct Arguments {
  std::variant<PrintCommand, RunCommand, InspectCommand, BackendsCommand> command;
  std::string json;  // A path, "-" or nothing.
};

Arguments parse_arguments(int count, const char* const* values);

}  // namespace nnlap
