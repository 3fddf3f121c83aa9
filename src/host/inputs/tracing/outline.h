#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/base/text.h"
#include "core/model/model.h"
#include "core/plan/plan.h"

// The tracing folder finds what each input of a model controls. RoleFinder (role_finder.h) takes
// these steps, each of which is one pass over the operators:
//   1. outline.h puts every format, branch and loop into one flat list, in ONNX's words;
//   2. lineage.h finds the values that follow from the inputs, and those that steer the work;
//   3. estimates.h works forwards from the inputs' shapes to those of the other values;
//   4. wishes.h works backwards, from the operators that need certain values (demands.cc,
//      thresholds.cc, masks.cc, lookups.cc) through those that pass values on (hashes.cc,
//      relays.cc);
//   5. choice.h turns what reaches an input into its role.
namespace nnlap::tracing {

using Numbers = std::vector<double>;

struct EntryPoint {
  const Model* model;
  const Signature* signature;
};

// Beside ONNX's operators, an outline has these:
//   Carried(first, next)   a loop's state, which is the only way back to an earlier operator;
//   Either(a, b)           a result of an If;
//   If(condition), Loop(count, conditions...)   no more than the decision, with no outputs;
//   Part(x)                some elements of x, in an unknown shape;
//   View(x)                all elements of x, in the declared shape;
//   Rowwise(x, ...)        keeps the number of rows, as a dense layer does;
//   Segments(data, ids[, count])   reduces the rows that have the same id.
// An operator of TFLite with no counterpart keeps its type. An operator's `name` is its type in the
// words of its own format.
struct Outline {
  std::vector<Operator> operators;               // Each after those that it takes values from.
  std::vector<TensorSpec> specs;                 // By value, as the files declare them.
  std::vector<std::optional<Numbers>> contents;  // By value, of small constants.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<ValueId> products;  // What convolutions, matrix products and recurrences make.

  ValueId add_value();
  ValueId add_constant(Shape shape, Numbers integers);
};

Outline make_outline(std::span<const EntryPoint> parts, const Wiring& wiring);

// Appends the operators that do in ONNX's words what one of TFLite does.
void translate_tflite(Operator op, Outline& outline);

// Makes a Mod of each x - x / n * n, which is how some exporters write one.
void fold_remainders(Outline& outline);

// Whether the operator has one of the types, which have spaces between them.
bool is_any_of(const Operator& op, std::string_view types);

// Finds a table's row by an operator's type. A row lists its `types` with spaces between.
template <typename Row>
class TypeIndex {
 public:
  explicit TypeIndex(std::span<const Row> rows) {
    for (const Row& row : rows) {
      for (const std::string_view type : tokens(row.types)) rows_.emplace(type, &row);
    }
  }

  const Row* find(const Operator& op) const {
    const auto found = rows_.find(op.type);
    return found == rows_.end() ? nullptr : found->second;
  }

 private:
  std::unordered_map<std::string_view, const Row*> rows_;
};

}  // namespace nnlap::tracing
