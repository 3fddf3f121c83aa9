#include "core/model/onnx/decoder_positions.h"

#include <array>
#include <cmath>
#include <map>

#include "core/model/onnx/decoder_graph.h"
#include "core/model/onnx/decoder_indices.h"
#include "core/model/onnx/shape_inference.h"
#include "core/model/read.h"

namespace nnlap::onnx {
namespace {

struct TableLookup {
  std::string_view type;
  std::size_t table;
  std::size_t indices;
  bool rotates;  // It goes by the token's position, unless its indices are known to differ.
};

constexpr auto kTableLookups = std::to_array<TableLookup>({
    {"Gather", 0, 1, false},
    {"RotaryEmbedding", 1, 3, true},
    {"com.microsoft:EmbedLayerNormalization", 3, 8, false},
    {"com.microsoft:GatherBlockQuantized", 0, 1, false},
    {"com.microsoft:GroupQueryAttention", 7, 9, true},
    {"com.microsoft:RotaryEmbedding", 2, 1, true},
});

// By how many rows each index passes the end of its table. A Slice has two for each axis.
using Excesses = std::map<std::pair<const Operator*, std::size_t>, double>;

// Follows the step that reads one token after `held` others.
class StepProbe {
 public:
  StepProbe(const Model& model, const DecoderPorts& ports)
      : model_(&model), ports_(&ports), is_table_(model.values.size()) {
    // Any other branch may never run, as with a short table that gives way to a long one.
    const std::vector<const Operator*> producers = find_producers(model);
    for (const Operator& op : model.subgraphs[model.signatures.front().subgraph].operators) {
      operators_.push_back(&op);
      const auto branch = decoding_branch(model, ports, producers, op);
      if (!branch) continue;
      branches_.push_back(*branch);
      for (const Operator& inner : model.subgraphs[*branch].operators) operators_.push_back(&inner);
    }
    find_tables();
  }

  Excesses excesses(std::int64_t held) const {
    IndexTracer tracer = start(held);
    Excesses found;
    for (const Operator* const op : operators_) {
      tracer.apply(*op);
      if (op->type == "Slice") measure_slice(tracer, *op, found);
      const auto* const lookup =
          std::ranges::find(kTableLookups, op->known_type(), &TableLookup::type);
      if (lookup != kTableLookups.end()) measure_lookup(tracer, *op, *lookup, held, found);
    }
    return found;
  }

 private:
  bool is_table(ValueId id) const { return id != kNoValue && is_table_[id]; }

  // A table is a constant, or is made of constants alone.
  void find_tables() {
    for (ValueId id = 0; id < is_table_.size(); ++id) is_table_[id] = model_->values[id].constant;
    const auto is_settled = [&](ValueId id) { return id == kNoValue || is_table_[id]; };
    for (const Operator* const op : operators_) {
      if (op->inputs.empty() || !op->bodies.empty() || op->type == "ReadValue" ||
          !std::ranges::all_of(op->inputs, is_settled))
        continue;
      for (const ValueId output : op->outputs) {
        if (output != kNoValue) is_table_[output] = true;
      }
    }
  }

  IndexTracer start(std::int64_t held) const {
    const Signature& signature = model_->signatures.front();
    const std::vector<ValueId>& ids = model_->subgraphs[signature.subgraph].inputs;
    std::vector<Shape> shapes(signature.inputs.size());
    for (const CachePort& port : ports_->cache) shapes[port.input] = port.shape_with(held);
    for (const StepPort& port : ports_->step) {
      shapes[port.input] = port.shape;
      if (port.role == StepPort::Role::kMask) shapes[port.input].back() = held + 1;
    }
    std::vector<TensorSpec> specs = infer_values(*model_, signature, shapes);
    for (const std::size_t branch : branches_)
      infer_shapes(*model_, model_->subgraphs[branch], specs);

    IndexTracer tracer(*model_, std::move(specs));
    for (const StepPort& port : ports_->step) {
      if (port.role == StepPort::Role::kTokens) continue;
      const auto number = static_cast<double>(port.number(held, 1));
      tracer.set(ids[port.input], IndexList::filled(element_count(shapes[port.input]), number));
    }
    return tracer;
  }

  void measure_lookup(const IndexTracer& tracer, const Operator& op, const TableLookup& lookup,
                      std::int64_t held, Excesses& found) const {
    const ValueId table = op.input(lookup.table);
    const auto rows = tracer.length_of(table, lookup_axis(op));
    if (!is_table(table) || !rows) return;
    double reach = lookup.rotates ? static_cast<double>(held + 1) : kUnknownIndex;
    if (const IndexList* const indices = tracer.find(op.input(lookup.indices))) {
      reach = kUnknownIndex;
      for (const double index : indices->ends())
        reach = std::fmax(reach, index < 0 ? -index : index + 1);
    }
    if (!std::isnan(reach)) found[{&op, 0}] = reach - static_cast<double>(*rows);
  }

  // Past its table's end a Slice gives too few rows, which broadcasting may hide.
  void measure_slice(const IndexTracer& tracer, const Operator& op, Excesses& found) const {
    if (!is_table(op.input(0))) return;
    for (const auto& [axis, start, end] : tracer.bounds_of(op).first) {
      const auto rows = tracer.length_of(op.input(0), axis);
      if (!rows) continue;
      const auto key = static_cast<std::size_t>(2 * axis);
      if (!std::isnan(start)) found[{&op, key}] = std::abs(start) - static_cast<double>(*rows);
      if (end >= 0) found[{&op, key + 1}] = end - static_cast<double>(*rows);
    }
  }

  const Model* model_;
  const DecoderPorts* ports_;
  std::vector<const Operator*> operators_;  // Those that run at every step.
  std::vector<std::size_t> branches_;
  std::vector<bool> is_table_;
};

// An index that is past the end from the first step on means "to the end".
double worst_excess(const Excesses& at_first, const Excesses& now) {
  double worst = 0;
  for (const auto& [index, excess] : now) {
    const auto first = at_first.find(index);
    if (first != at_first.end() && first->second <= 0) worst = std::max(worst, excess);
  }
  return worst;
}

}  // namespace

std::optional<std::size_t> decoding_branch(const Model& model, const DecoderPorts& ports,
                                           std::span<const Operator* const> producers,
                                           const Operator& op) {
  const StepPort* const flag = ports.find(StepPort::Role::kHasCache);
  if (flag == nullptr || op.type != "If" || op.bodies.size() != 2 || op.attributes.empty())
    return std::nullopt;
  const Subgraph& graph = model.subgraphs[model.signatures.front().subgraph];
  if (source_of(producers, op.input(0)) != graph.inputs[flag->input]) return std::nullopt;
  return op.bodies[op.attributes.front().name == "then_branch" ? 0 : 1];
}

PositionTables find_position_tables(const Model& model, const DecoderPorts& ports) {
  constexpr std::int64_t kPastAnyTable = std::int64_t{1} << 24U;
  const StepProbe probe(model, ports);
  const Excesses at_first = probe.excesses(0);
  const Excesses at_last = probe.excesses(kPastAnyTable);
  PositionTables tables;
  for (const auto& [index, excess] : at_last) {
    const auto first = at_first.find(index);
    if (first != at_first.end() && first->second != excess) tables.lookups.insert(index.first);
  }
  const double excess = worst_excess(at_first, at_last);
  if (excess <= 0) return tables;

  std::int64_t fits = 0;
  std::int64_t fails = kPastAnyTable;
  const auto narrow = [&](std::int64_t held) {
    if (held <= fits || held >= fails) return;
    (worst_excess(at_first, probe.excesses(held)) > 0 ? fails : fits) = held;
  };
  // Nearly every index moves on a row for each token, which saves the search.
  const std::int64_t likely = fails + 1 - std::llround(std::min<double>(excess, kPastAnyTable));
  narrow(likely);
  narrow(likely - 1);
  while (fails - fits > 1) narrow((fits + fails) / 2);
  tables.context_limit = fails;
  return tables;
}

}  // namespace nnlap::onnx
