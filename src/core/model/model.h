#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/mapped_file.h"
#include "core/model/cut_index.h"
#include "core/model/format.h"
#include "core/tensor/tensor_spec.h"

// A model file's structure, in one form for every format. `read_model` (read.h) makes a Model,
// `Model::signature` picks an entry point, and `infer_values` works out the tensors for given input
// shapes; census.h and behaviour.h summarise the result. Nothing here loads an engine. What differs
// between formats is in the table of format.h, and each format's reader and cut writer are in a
// subfolder. In a format without a graph, each entry point has its ports and no operators.
namespace nnlap {

// An index into Model::values. Values belong to the whole model, because an ONNX branch can use
// those of the graph around it.
using ValueId = std::size_t;

// Stands for an optional operand that was left out.
inline constexpr ValueId kNoValue = static_cast<ValueId>(-1);

// The most elements of a constant that are kept in Value::contents. Shapes and axes fit.
inline constexpr std::int64_t kMostKeptElements = 16;

struct Value {
  TensorSpec spec;
  bool constant = false;
  bool variable = false;      // Keeps its contents from one run to the next.
  bool shares_bytes = false;  // A constant whose bytes an earlier value also uses.
  std::optional<std::vector<double>> contents;
};

struct Attribute {
  std::string name;
  std::vector<std::int64_t> integers;
  std::vector<double> reals;
  std::string text;
};

struct Operator {
  std::string type;  // In the format's own words: CONV_2D, Conv, com.microsoft:Attention.
  std::string name;
  bool custom = false;  // Not part of the format's standard.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<Attribute> attributes;  // For .tflite, only those that nnlap uses, by ONNX's names.
  std::vector<std::size_t> bodies;    // The subgraphs that it calls.
  // For OpenVINO's operators: the one of ONNX that has the same operands in the same places.
  std::string onnx_type;

  // The name under which tables of TFLite's and ONNX's operators list it.
  const std::string& known_type() const { return onnx_type.empty() ? type : onnx_type; }

  ValueId input(std::size_t index) const {
    return index < inputs.size() ? inputs[index] : kNoValue;
  }
  const Attribute* attribute(std::string_view attribute_name) const;
  std::int64_t integer(std::string_view attribute_name, std::int64_t otherwise) const;
};

// Operators stand in an order in which they can run.
struct Subgraph {
  std::string name;
  std::vector<Operator> operators;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  // Inputs that a caller may leave out, since they have a default or are optional. Not in `inputs`.
  std::vector<ValueId> optional_inputs;
};

// What a reader can tell of an entry point's operators, in a format without a graph.
struct HiddenOperators {
  std::vector<ElementType> types;  // Those in which its matrix operators work.
  bool keep_state = false;
  std::string random;  // One that draws random numbers, or empty.
  // Empty, or for each input the type and the scale to which they round it, if they do.
  std::vector<TensorSpec> quantized_inputs;
};

// An entry point. Its inputs and outputs are its subgraph's, in that order, under the names that
// users know them by.
struct Signature {
  std::string name;  // Empty if the file names no entry points.
  std::size_t subgraph = 0;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::vector<TensorSpec> optional_inputs;  // As declared, which may be freer than a default is.
  // For a format without a graph, whose entry points are otherwise peers.
  bool is_main = false;  // It stands first, and runs unless another is named.
  HiddenOperators hidden;
};

// A model's structure, the same for every format. Weights stay in the mapped files. A reader
// guarantees that every index is in range and that there is a signature, but not that an engine
// will accept the model.
struct Model {
  ModelFormat format = ModelFormat::kTflite;
  MappedFile file;
  std::vector<MappedFile> weight_files;
  std::string producer;
  std::int64_t opset = 0;  // ONNX's standard operator set.
  std::vector<Value> values;
  std::vector<Subgraph> subgraphs;
  std::vector<Signature> signatures;
  CutIndex cut_index;

  // The first if `name` is empty.
  const Signature& signature(std::string_view name) const;

  // The operators of a subgraph and of all that it calls, each once, bodies after their callers.
  std::vector<const Operator*> operators_under(std::size_t subgraph) const;

  // The operator's name, or else the name of its first output, or else its type.
  const std::string& label_of(const Operator& op) const;

  // A hash of the model's file and of its weight files.
  std::string hash() const;
};

// The operator that makes each value, or null.
std::vector<const Operator*> find_producers(const Model& model);

}  // namespace nnlap
