#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/plan/backend_spec.h"
#include "core/tensor/tensor_spec.h"

// What runs where, as plain data that crosses from the host to the device. A Plan is segments, each
// a file or a cut of one on one backend, and the wiring that joins them into one model. The host or
// libnnlap makes one with `Plan::of_one` or cutting/assemble.h, and the executor loads it as a
// Session. A Plan holds paths and a model's tensor numbers, so it is never stored: the stored form
// is a Placement (placement.h) in a plan file (plan_file.h).
namespace nnlap {

// Some of the operators of one of a model's graphs, as a model of their own.
struct Cut {
  std::size_t graph = 0;
  std::vector<std::size_t> operators;  // Ascending.
  std::vector<std::size_t> inputs;     // Indices of the model's values.
  std::vector<std::size_t> outputs;
};

// One file, or a cut of it, on one backend.
struct Segment {
  std::string path;
  std::string format;     // A ModelFormat's name, or "nnpackage".
  std::string signature;  // Empty for the file's first graph.
  bool first_graph = true;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  BackendSpec backend;
  // The inputs will not keep the shapes that they are prepared with. An engine that would build
  // those shapes in for good must then leave them free.
  bool shapes_change = false;

  // If set, the engine is prepared with its profiler on, and may leave files here.
  std::string profile_folder;
  std::size_t operator_count = 0;  // Of the entry point's own graph.

  std::vector<std::string> side_files;  // Files that the model file names, in or below its folder.
  // If it has f16 operators, a model of one of them without weights. An engine that may compute in
  // another type, and does not tell, can try it.
  std::vector<std::uint8_t> f16_probe;
  std::optional<Cut> cut;
  std::size_t lane = 0;  // For an executor that has lanes.
  bool alone = false;    // Under `parallel`: it has every core, and nothing runs beside it.
  double weight = 1;     // In proportion to its time, as far as that is known.

  // The executor sets the two fields below, for a plan of several segments.
  bool has_neighbours = false;  // If so, the engine's threads must not spin after a run.
  bool fills_device = false;    // The segment has a thread for each CPU, and runs alone.
};

// An input or an output of a segment.
struct Port {
  std::size_t segment = 0;
  std::size_t index = 0;

  auto operator<=>(const Port&) const = default;
};

struct Link {
  Port from;
  Port to;
  bool fixed = false;  // The tensor always has its declared shape, so the two can share memory.
};

// A further segment that takes one of the model's inputs.
struct Fork {
  std::size_t input = 0;
  Port to;
};

// How segments join into one model.
struct Wiring {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Link> links;
  std::vector<Fork> forks;

  // For a lone segment.
  static Wiring straight(std::size_t input_count, std::size_t output_count);

  // An order in which each segment follows those that feed it. Of those that are ready, the one of
  // highest rank goes first, and then the earliest. Segments on or behind a cycle are left out.
  std::vector<std::size_t> run_order(std::size_t segment_count,
                                     std::span<const double> ranks = {}) const;
};

enum class Executor : std::uint8_t { kLinear, kDataflow, kParallel, kPipeline };

inline constexpr std::array kExecutors{Executor::kLinear, Executor::kDataflow, Executor::kParallel,
                                       Executor::kPipeline};

// Whether segments run side by side, each on the lane that it names.
constexpr bool has_lanes(Executor executor) {
  return executor == Executor::kParallel || executor == Executor::kPipeline;
}

std::string_view name_of(Executor executor);
Executor parse_executor(std::string_view name);

// What runs where.
struct Plan {
  std::vector<Segment> segments;
  Wiring wiring;
  Executor executor = Executor::kLinear;

  static Plan of_one(Segment segment);
};

// When one segment of a run could have begun, when its engine did, and when that was done. Between
// the first two lie the hand-over from another lane, and any copying of its inputs.
struct SegmentSpan {
  Nanoseconds ready = 0;
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  std::size_t lane = 0;
};

// The shapes to prepare for, by input. An absent one stays as the model declares it.
using InputShapes = std::vector<std::optional<Shape>>;

// After each run, one output of the model is carried into one input.
struct Feed {
  std::size_t output = 0;
  std::size_t input = 0;
};

}  // namespace nnlap
