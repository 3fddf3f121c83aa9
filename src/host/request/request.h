#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/plan/backend_spec.h"
#include "core/plan/plan_file.h"
#include "host/inputs/input_set.h"
#include "host/request/observer.h"
#include "host/request/operator_selector.h"
#include "host/request/output_request.h"
#include "host/result/planning.h"
#include "host/result/scenario.h"
#include "host/transport/runner.h"

// A request says what a command is to do, as plain data with no command-line syntax left in it.
//
// A front end (cli or compat) fills a request in, points `observer` at whatever should hear of the
// progress, has `files` check the request's paths, and passes the request to a command. A request
// is built without opening the model, so it refers to ports and operators by selectors. The command
// resolves those against each model, and refuses a selector that finds nothing.
namespace nnlap {

struct ModelRequest {
  std::string path;
  std::string signature;
  std::vector<ShapeSweep> shapes;
  std::vector<DimensionSweep> dimensions;
  std::string name;
  std::vector<std::size_t> freed_inputs;  // These take any shape, whatever the model declares.
};

// What is absent is decided while measuring.
struct TimingRequest {
  std::optional<std::int64_t> runs;
  std::optional<std::int64_t> warmup;
  std::optional<Nanoseconds> time;
  std::optional<Nanoseconds> warmup_time;
  std::int64_t least_runs = 1;  // Made even past the usual time limit, and even by a loser.
  std::function<bool(Nanoseconds)> is_last;  // Sees each timed run in turn. A few more may follow.
};

// Operators by type, name or index, and the backend that they go to.
struct PlaceRule {
  OperatorSelector selector;
  BackendSpec backend;

  std::string text() const { return selector.text + "=" + backend.text(); }
};

struct NamedPlan {
  std::string path;
  PlanFile file;
};

// One way to run a model: whole on a backend, or through a plan.
struct CandidateRequest {
  std::optional<BackendSpec> backend;  // For the operators that no rule places.
  std::vector<PlaceRule> rules;
  std::optional<Executor> executor;
  std::optional<NamedPlan> plan;
  std::optional<Placement> placement;  // One of the planner's.

  bool is_plan() const { return !rules.empty() || executor || plan || placement; }
};

struct PlacingRequest {
  std::vector<PlaceRule> rules;
  std::vector<Executor> executors;
  std::vector<NamedPlan> plans;
};

struct Cooling {
  bool on = true;
  std::optional<double> celsius;  // By default, one that suits the kind of device.
  Nanoseconds limit = 120 * kSecond;
};

// How to measure a model, on whichever backend.
struct RunRequest {
  ModelRequest model;

  // Set the shapes after preparing. Any `later_shapes` then replace those it was prepared with.
  bool reshape = false;
  std::vector<ShapeSweep> later_shapes;
  InputRequest inputs;
  std::vector<DumpRequest> input_dumps;
  TimingRequest timing;
  Scenario scenario;
  PlacingRequest placing;
  bool draw = false;
  bool profile_stepwise = false;  // From the second run on, with the counters read after each.
  OutputRequest outputs;
  RunnerOptions runner;
  Cooling cooling;
  std::optional<std::int64_t> memory_limit_kb;  // For all of the workers at once.
  Observer* observer = &silent_observer();      // Never null.
};

// Each of the models on each of the backends.
struct ComparisonRequest {
  RunRequest common;  // Without a model's path.
  std::vector<std::string> models;
  std::vector<BackendSpec> backends;
  std::optional<double> fail_if_slower;  // In percent.
};

struct PlanRequest {
  ComparisonRequest comparison;  // Of one model. Its backends, if any, are the only ones to use.
  Goal goal = Goal::kLatency;
  Nanoseconds budget = 60 * kSecond;
  bool may_lower_precision = false;
  bool side_by_side = true;  // Whether branches may run so.
  bool remeasure = false;
  std::string cost_folder;  // In place of the cache's.
  std::string export_folder;
  std::string exec_time_in;
  std::string exec_time_out;
};

struct TuneRequest {
  ComparisonRequest comparison;  // Of one model. Its backends, if any, are the only ones to use.
  std::string folder;
  Nanoseconds budget = 180 * kSecond;
  bool remeasure = false;
  std::vector<std::string> recipes;  // The only ones to try, if any are named.
};

}  // namespace nnlap
