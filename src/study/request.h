#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "inputs/input_set.h"
#include "plan/backend_spec.h"
#include "transport/runner.h"

// What the user asked for, with the arguments that need a model to understand still as typed.
namespace nnlap {

struct ModelRequest {
  std::string path;
  std::string signature;
  std::vector<std::string> shapes;
  std::vector<std::string> dimensions;
};

// What is absent is decided while measuring.
struct TimingRequest {
  std::optional<std::int64_t> runs;
  std::optional<std::int64_t> warmup;
  std::optional<Nanoseconds> time;
};

struct OutputRequest {
  bool check = true;
  std::vector<std::string> expected;
  std::optional<double> absolute_tolerance;
  std::optional<double> relative_tolerance;
  std::vector<std::string> dumps;
};

// Told what is under way and, where that is known, how much of it is done, from 0 to 1.
using Progress = std::function<void(std::string_view stage, std::optional<double> done)>;

struct RunRequest {
  ModelRequest model;
  std::optional<BackendSpec> backend;
  // Set the shapes after preparing. Any `later_shapes` then replace those it was prepared with.
  bool reshape = false;
  std::vector<std::string> later_shapes;
  InputRequest inputs;
  std::vector<std::string> input_dumps;
  TimingRequest timing;
  OutputRequest outputs;
  RunnerOptions runner;
  Progress progress = [](std::string_view, std::optional<double>) {};
};

}  // namespace nnlap
