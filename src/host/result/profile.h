#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/stats/paired.h"
#include "core/tensor/element_type.h"
#include "core/tensor/shape.h"

// Where a run's time went. Times are in nanoseconds, for one run.
namespace nnlap {

// How a row's kernel was tied to the model.
enum class Mapping : std::uint8_t {
  kExact,     // The engine gave the operator's index or name.
  kGuess,     // By order and kind, by part of a name, or by the amount of work.
  kInserted,  // The engine added it, to change a layout or a type.
  kUnmapped,
};

struct OperatorPlace {
  std::size_t part = 0;  // Of a package.
  std::size_t graph = 0;
  std::size_t index = 0;

  // "12", or "1:12" and "2:0:12" outside the first graph and the first part.
  std::string text() const;

  auto operator<=>(const OperatorPlace&) const = default;
};

// One of the model's operators with those fused into it, or a kernel that stands for none.
struct OperatorTime {
  std::string name;
  std::string type;
  Mapping mapping = Mapping::kUnmapped;
  std::optional<OperatorPlace> place;
  std::vector<std::string> fused;  // The types of the operators that it seems to have taken in.
  std::vector<std::string> kernels;
  bool fallback = false;
  std::optional<std::size_t> segment;  // Of a plan that cuts the model.
  std::string backend;                 // Only where the rows of a profile have different ones.
  std::vector<Shape> input_shapes;     // Both are empty if not known.
  std::vector<Shape> output_shapes;
  // The narrowest type that it computes with. Unknown where the engine may have chosen another than
  // the model's, and in a file.
  std::optional<ElementType> operand_type;
  // The rows that feed it, directly or through operators that have no row. Ascending. Nothing if it
  // stands for no operator of a graph.
  std::optional<std::vector<std::size_t>> after;

  std::optional<double> start;  // Of its first call, within a run. Only if the engine tells.
  double time = 0;              // Without that of any operators that it calls.
  double calls = 0;
  std::optional<double> multiply_accumulates;  // Both are over all its calls.
  std::optional<double> bytes;
  std::optional<double> roofline_share;  // Its rate over the roof's, where the roof is its own.

  // Nothing where the time is too short for the profiler's resolution.
  std::optional<double> gigaflops() const;
  std::optional<double> gigabytes_per_second() const;
};

struct TypeTime {
  std::string type;
  std::int64_t count = 0;
  double time = 0;
};

// The rows whose names lie in one scope, such as "encoder/layer.0".
struct ModuleTime {
  std::string name;        // Its path, without the beginning that all modules share.
  std::size_t depth = 0;   // How many listed modules it lies in.
  std::int64_t count = 0;  // Of rows. This and the time include the modules within it.
  double time = 0;
  std::vector<std::size_t> own_rows;  // Those in no module within it.
};

// What the CPUs of a profile were measured to do at most.
struct Roofline {
  double gigaflops = 0;             // In f32 multiply-adds, each of which counts as two.
  double gigabytes_per_second = 0;  // Read from main memory.
  int threads = 1;

  // The time that the work takes at the roof.
  double least_time(double multiply_accumulates, double bytes) const;
};

enum class AdviceKind : std::uint8_t { kFallback, kLayout, kUnderRoofline, kFasterElsewhere };

struct Advice {
  AdviceKind kind = AdviceKind::kFallback;
  std::string message;
  double time = 0;                     // At stake: the most that following it could save.
  std::vector<std::size_t> operators;  // Rows, the slowest first.
};

struct Profile {
  std::vector<OperatorTime> operators;                 // In the order in which they first ran.
  std::map<std::string, std::int64_t> without_kernel;  // Operators that no row stands for, by type.
  std::int64_t runs = 0;
  double run_time = 0;                    // The mean of the same runs as the operators' times.
  std::optional<RatioEstimate> overhead;  // Profiled runs over plain ones.
  double resolution = 0;                  // The step of the profiler's clock; 0 if not known.
  std::optional<Roofline> roofline;
  std::vector<Advice> advice;  // The most time at stake first.

  // Negative if kernels ran side by side.
  double unaccounted() const;

  // The slowest first.
  std::vector<TypeTime> by_type() const;

  // Each module before those within it, and of those the slowest first. Empty if the operators'
  // names have no scopes that tell them apart.
  std::vector<ModuleTime> by_module() const;
};

std::string_view name_of(Mapping mapping);
std::string_view name_of(AdviceKind kind);

}  // namespace nnlap
