#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/notices.h"
#include "core/plan/backend_spec.h"
#include "core/plan/engine_facts.h"
#include "core/plan/plan_file.h"
#include "core/stats/by_sample.h"
#include "core/stats/summary.h"
#include "core/system/device_info.h"
#include "core/system/memory_use.h"
#include "core/tensor/shape.h"
#include "host/result/accuracy.h"
#include "host/result/fingerprint.h"
#include "host/result/generation.h"
#include "host/result/plan_record.h"
#include "host/result/profile.h"
#include "host/result/scenario.h"
#include "host/result/verdicts.h"

// What the measurement of one candidate found: a model, on a backend, in a scenario.
//
// A command builds a Result for each candidate and gathers them in Findings (findings.h). json.h
// writes Findings to a file and reads the file back into the same types, so every report, and diff,
// is one function for fresh and for stored results. A file holds what docs/results.md lists; fields
// that the file does not hold, such as `drawing`, keep their defaults when the file is read.
// metrics.h lists the figures that tables show. Times are in nanoseconds.
namespace nnlap {

enum class Status : std::uint8_t { kOk, kInterrupted, kFailed };

struct ModelRecord {
  std::string path;
  std::string hash;
  std::string format;
  std::string signature;
  std::string name;        // From --name.
  std::int64_t bytes = 0;  // With its weights in other files; 0 if not known.
};

struct TensorRecord {
  std::string name;
  ElementType type = ElementType::kOther;
  Shape shape;          // In the first run.
  std::string source;   // Of an input: "generated", "literal" or a path.
  std::string detail;   // Of a generated input: what its values are.
  std::string assumed;  // Of a generated setting, such as a size: its value, as --input takes it.
};

struct CompilerRecord {
  std::string version;
  bool cached = false;
};

// Stands for the engine of a result that was measured through a plan. Its variant is the executor.
inline constexpr std::string_view kPlanEngine = "plan";

struct BackendRecord {
  BackendSpec spec;
  EngineIdentity engine;
  std::optional<CompilerRecord> compiler;
  std::optional<EffectiveSettings> settings;  // Known after the first run, as is the precision.
  std::string precision;
  std::optional<PlanRecord> plan;
  std::optional<LegTimes> legs;  // A plan's are the sums of its segments'.
  std::string in_place_of;       // The default backend, if it refuses the model.

  std::vector<Adapter> adapters() const;

  // `spec`, unless that stands for a plan of one segment.
  const BackendSpec& sole_spec() const {
    return plan && plan->placement.is_whole() ? plan->placement.segments.front().backend : spec;
  }
};

enum class Phase : std::uint8_t {
  kCompile,
  kEngineLoad,
  kLoad,
  kPrepare,
  kInputs,
  kFirstRun,
  kWarmup,
  kTimed,
  kCheck,
};

struct PhaseRecord {
  Phase phase = Phase::kLoad;
  Nanoseconds time = 0;
  std::optional<MemoryUse> memory;  // The worker's, at the end of the phase.
};

// The part of a worker's memory that is not the engine's.
struct RunnerShare {
  MemoryUse at_start;
  std::int64_t inputs_kb = 0;
};

enum class StopReason : std::uint8_t { kSteady, kLimit, kRuns, kTime, kInterrupt, kDropped };

// Runs that --feed chains together.
struct SequenceTimes {
  std::int64_t steps = 0;
  bool grows = false;
  std::vector<double> step_medians;  // Of the steps that were reached.
};

struct Timing {
  std::vector<Nanoseconds> samples;  // In the order taken, without those set aside.
  Summary summary;           // Of every timed run, but `median` and `n` are those of `samples`.
  double median_of_all = 0;  // Of `samples` and `set_aside` together.
  SampleCosts by_sample;  // Of the input samples, or of a sequence's steps; empty if there is one.
  bool shuffled = false;  // The runs did not take the input samples in the order given.
  std::optional<Interval> median_interval;      // Allows for the difference between reruns.
  std::optional<Interval> within_run_interval;  // Does not.
  std::optional<double> drift;                  // Late times over early ones.
  double cpu_time = 0;                          // An inference, on all threads.
  std::int64_t warmup_runs = 0;
  StopReason stop_reason = StopReason::kRuns;
  std::optional<SequenceTimes> sequence;
  std::optional<Deadlines> deadlines;
  std::optional<Throughput> throughput;
  std::vector<Window> windows;
  std::vector<std::pair<std::int64_t, std::int64_t>>
      throttled;  // The first and last of each stretch of `samples`.

  // Runs during which another hardware thread was seen using the core.
  double shared_core_fraction = 0;  // Of `samples`.
  std::vector<Nanoseconds> set_aside;
  double set_aside_median = 0;

  // What an inference costs: the median, or with streams the time between two results.
  double cost() const { return throughput ? kSecond / throughput->per_second : summary.median; }
};

// What is known of a candidate's outputs. Speed decides only between candidates of one standing.
enum class Standing : std::uint8_t { kWrong, kUnchecked, kPassed };

inline Standing standing_of(const Check& check, const std::optional<Expectation>& expectation) {
  if (check.status == Agreement::kDiffers || (expectation && !expectation->met()))
    return Standing::kWrong;
  return check.status == Agreement::kPass ? Standing::kPassed : Standing::kUnchecked;
}

// A warning under the code that a file has for it.
struct NamedWarning {
  std::string code;
  std::string message;
  std::string remedy;
};

// What a file says that the typed fields of a Result cannot hold, because a later nnlap or another
// tool wrote the file. Each of these can change a diff. All are empty in a fresh result.
struct Verbatim {
  std::optional<std::string> spec;               // The backend's.
  std::optional<std::string> check_status;       // An empty text if the file has no check.
  std::map<std::string, std::string> scenario;   // The settings that Scenario has no field for.
  std::map<std::size_t, NamedWarning> warnings;  // With unknown codes, by their place in the list.
  bool lacks_seed = false;
  bool lacks_threads = false;
};

struct Result {
  Status status = Status::kOk;
  std::optional<Error> error;
  std::string label;  // What tells it from the others of its command, and names it in a trace.
  ModelRecord model;
  Scenario scenario;
  std::uint64_t seed = 0;
  std::size_t sample_count = 0;
  bool reshaped = false;  // The shapes were set after preparing.
  std::vector<TensorRecord> inputs;
  std::vector<TensorRecord> outputs;
  DeviceInfo device;
  BackendRecord backend;
  std::vector<PhaseRecord> phases;
  RunnerShare runner_share;
  std::optional<std::int64_t> gpu_memory_kb;
  std::optional<Timing> timing;
  Check check;
  std::optional<Accuracy> accuracy;
  std::vector<Fingerprint> fingerprints;
  std::optional<Expectation> expectation;
  std::optional<Divergence> divergence;
  std::optional<Profile> profile;
  std::optional<Generation> generation;
  std::optional<Drawing> drawing;
  Notices notices;
  Verbatim verbatim;

  // These four give the words of the JSON, with whatever `verbatim` adds.
  std::string spec_text() const;
  std::string_view check_status() const;   // Empty after an error.
  std::string_view expect_status() const;  // Empty if nothing was expected.
  std::vector<NamedWarning> named_warnings() const;

  const PhaseRecord* find(Phase phase) const;

  // From loading the engine to the end of the first run.
  Nanoseconds start_up_time() const;

  // Nothing where the scenario, not the engine, sets how many runs there are in a second.
  std::optional<double> inferences_per_second() const;

  Standing standing() const { return standing_of(check, expectation); }
  bool has_wrong_outputs() const { return standing() == Standing::kWrong; }

  // How many of the input samples the timed runs took.
  std::size_t samples_reached() const;

  // The last that was read; its peak and its faults cover the whole measurement.
  std::optional<MemoryUse> final_memory() const;
};

// The plan that runs the result's model as it was run.
PlanFile plan_file_of(const Result& result);

std::string_view name_of(Status status);
std::string_view name_of(Phase phase);
std::string_view name_of(StopReason reason);

}  // namespace nnlap
