#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "core/base/clock.h"
#include "core/system/device_info.h"
#include "host/inputs/input_set.h"
#include "host/workload/workload.h"

// The variants module makes other forms of an .onnx or .tflite model with its makers' own tools,
// which run in a child Python. Whatever is made is kept in the cache, under the hashes of the
// model, the calibration samples, the recipe and the tools.
//
//   VariantMaker maker(workload, interface, calibration);
//   for (const Recipe& recipe : maker.recipes(limit)) maker.make(recipe, {}, limit);
//
// The child works only during a call, so nothing disturbs a timed run. Each call throws if the
// tools fail or pass `limit`, with the cause in one line, and later calls still work.
namespace nnlap {

struct Recipe {
  std::string name;   // "int8".
  std::string words;  // "static int8, by channel".
  bool is_lossless = false;
  bool can_mix = false;              // Operators can be kept in float.
  std::vector<std::string> engines;  // The only ones worth trying; empty for all.
};

struct MadeVariant {
  std::filesystem::path path;  // In the cache. It is one file.
  std::string recipe_json;     // The tools, their versions and their calls, to make it again.
  bool cached = false;
};

// An operator of the lossless variant, from which all the others are made. Errors are the root mean
// square of the noise over that of the float model's signal.
struct OperatorError {
  std::size_t index = 0;  // In that variant's main graph.
  std::string name;
  std::string type;
  double error = 0;
};

class VariantMaker {
 public:
  // Refuses a format that has no tools, and says what to install if the tools are missing.
  // `fixed_shapes` has, by input, the shape that every sample has, or nothing if they vary.
  // `device` will run the variants; some CPUs need narrower weights.
  VariantMaker(const Workload& workload, const Interface& interface,
               std::vector<std::optional<Shape>> fixed_shapes,
               std::span<const std::vector<HeldTensor>> calibration,
               const DeviceInfo& device = describe_device({}));
  ~VariantMaker();

  // Those that suit the model: the lossless one, and then the likeliest to win first.
  std::vector<Recipe> recipes(Nanoseconds limit);

  // `in_float` holds values of OperatorError::index.
  MadeVariant make(const Recipe& recipe, std::span<const std::size_t> in_float, Nanoseconds limit);

  // For each operator with weights that the recipe quantises, the error at the model's outputs that
  // keeping it in float would remove. Squares of errors roughly add up. Operators without weights
  // follow their neighbours into float.
  std::vector<OperatorError> losses(const Recipe& recipe, Nanoseconds limit);

  // The error at each operator's own output, in a variant that make() has made.
  std::vector<OperatorError> layer_errors(const Recipe& recipe,
                                          std::span<const std::size_t> in_float, Nanoseconds limit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nnlap
