#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/clock.h"
#include "core/plan/backend_spec.h"
#include "core/plan/plan_file.h"
#include "host/inputs/input_set.h"
#include "host/request/observer.h"
#include "host/request/output_request.h"
#include "host/result/planning.h"
#include "host/result/scenario.h"
#include "host/transport/runner.h"

// What the user asked for, with the arguments that need a model to understand still as typed.
namespace nnlap {

struct ModelRequest {
  std::string path;
  std::string signature;
  std::vector<std::string> shapes;
  std::vector<std::string> dimensions;
  std::string name;
  std::vector<std::size_t> freed_inputs;  // These take any shape, whatever the model declares.
};

// What is absent is decided while measuring.
struct TimingRequest {
  std::optional<std::int64_t> runs;
  std::optional<std::int64_t> warmup;
  std::optional<Nanoseconds> time;
  std::optional<Nanoseconds> warmup_time;
  std::function<bool(Nanoseconds)> is_last;  // Sees each timed run in turn. A few more may follow.
};

// Operators by type, name or index, and the backend that they go to.
struct PlaceRule {
  std::string selector;
  BackendSpec backend;

  std::string text() const { return selector + "=" + backend.text(); }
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
  std::vector<std::string> later_shapes;
  InputRequest inputs;
  std::vector<std::string> input_dumps;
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
  std::optional<Nanoseconds> most_time;  // For a race, which may still end sooner.
  std::int64_t least_replicates = 1;     // Run even past `most_time`.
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

}  // namespace nnlap
