#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/result/result.h"

// Result documents, read back. Times are in nanoseconds.

namespace nnlap {

// With too few runs for an interval, this stands for what differs between processes.
inline constexpr double kLeastReach = 0.02;

struct StoredLatency {
  std::int64_t runs = 0;
  double median = 0;
  std::optional<Interval> interval;
  double mean = 0;
  double min = 0;
  double max = 0;
  double p10 = 0;
  std::optional<double> p90;
  std::optional<double> p99;
  std::optional<Throughput> throughput;  // Of several streams.
  double capped_mean = 0;  // With the longest twentieth of the runs, or two, cut to the next.
  std::optional<double> cpu_time;
  SampleCosts by_sample;  // Empty if it is not known which sample each run took.
};

struct StoredOperator {
  std::string name;
  std::string type;
  double time = 0;
};

// What tells one measurement from another, from one version of a model to the next.
struct CellName {
  std::string model;
  std::string shapes;
  std::string backend;
  std::string device;
  std::string scenario;

  std::string text() const;
  auto operator<=>(const CellName&) const = default;
};

struct StoredResult {
  CellName cell;
  std::string path;  // The model's.
  std::string model_hash;
  std::string label;
  std::string variant;  // "litert:xnnpack", with none of its options.
  Status status = Status::kOk;
  std::string error;
  std::optional<StoredLatency> latency;
  std::optional<double> peak_kb;
  std::optional<double> gpu_kb;
  bool peak_varies = false;  // A trace, or a planner's rounds, added to it.
  std::size_t input_samples = 1;
  double threads = 1;
  std::string precision;
  std::string check;                  // "pass", "differs" or "unchecked"; empty if it failed.
  std::string expect;                 // "pass" or "mismatch"; empty if nothing was expected.
  std::vector<std::string> warnings;  // Their codes.
  std::map<std::string, std::string> warning_messages;  // By code.
  std::map<std::string, std::string> circumstances;     // What else may change a time, by name.
  std::vector<StoredOperator> operators;
  std::vector<Fingerprint> fingerprints;

  bool has_wrong_outputs() const { return check == "differs" || expect == "mismatch"; }
  bool has_warning(WarningCode code) const;
};

struct StoredComparison {
  std::size_t a = 0;
  std::size_t b = 0;
  double ratio = 1;
  std::string verdict;
};

struct StoredDocument {
  std::string path;
  std::vector<StoredResult> results;
  std::vector<StoredComparison> comparisons;
  std::optional<std::size_t> winner;
  bool is_planning = false;
  std::optional<double> planned_speedup;
  std::string outline;  // Its JSON, with each result's samples thinned to a `series`.
};

// The results that stand for cells. Of a planner's, that is its choice, under the backend "plan".
std::vector<StoredResult> cells_of(std::span<const StoredDocument> documents);

}  // namespace nnlap
