#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/stats/paired.h"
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
  std::vector<Shape> input_shapes;     // Both are empty if not known.
  std::vector<Shape> output_shapes;

  double time = 0;  // Without that of any operators that it calls.
  double calls = 0;
  std::optional<double> multiply_accumulates;  // Both are over all its calls.
  std::optional<double> bytes;

  // Nothing where the time is too short for the profiler's resolution.
  std::optional<double> gigaflops() const;
  std::optional<double> gigabytes_per_second() const;
};

struct TypeTime {
  std::string type;
  std::int64_t count = 0;
  double time = 0;
};

struct Profile {
  std::vector<OperatorTime> operators;                 // In the order in which they first ran.
  std::map<std::string, std::int64_t> without_kernel;  // Operators that no row stands for, by type.
  std::int64_t runs = 0;
  double run_time = 0;                    // The mean of the same runs as the operators' times.
  std::optional<RatioEstimate> overhead;  // Profiled runs over plain ones.

  // Negative if kernels ran side by side.
  double unaccounted() const;

  // The slowest first.
  std::vector<TypeTime> by_type() const;
};

std::string_view name_of(Mapping mapping);

}  // namespace nnlap
