#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/backend_spec.h"
#include "tensor/tensor_spec.h"

namespace nnlap {

// One file on one backend. It tells the engine all that it needs, so a runner reads no model.
struct Segment {
  std::string path;
  std::string format;     // "tflite", "onnx", "circle", "vmfb" or "nnpackage".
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
};

// How segments join into one model.
struct Wiring {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Link> links;

  // For a lone segment.
  static Wiring straight(std::size_t input_count, std::size_t output_count);

  // An order in which each segment follows those that feed it. Segments on or behind a cycle are
  // left out.
  std::vector<std::size_t> run_order(std::size_t segment_count) const;
};

// What runs where.
struct Plan {
  std::vector<Segment> segments;
  Wiring wiring;
};

// The shapes to prepare for, by input. An absent one stays as the model declares it.
using InputShapes = std::vector<std::optional<Shape>>;

// After each run, this output becomes that input.
struct Feed {
  std::size_t output = 0;
  std::size_t input = 0;
};

}  // namespace nnlap
