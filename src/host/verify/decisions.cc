#include "host/verify/decisions.h"

#include <cmath>
#include <set>

#include "core/model/behaviour.h"
#include "core/tensor/elements.h"

namespace nnlap::verify {
namespace {

constexpr std::string_view kThresholds =
    "Greater GreaterOrEqual Less LessOrEqual Equal Floor Ceil Round Sign NonZero GREATER "
    "GREATER_EQUAL LESS LESS_EQUAL EQUAL NOT_EQUAL FLOOR CEIL ROUND SIGN";

bool is_threshold(const Anatomy& anatomy, const Operator& op) {
  const auto may_be_real = [&](ValueId id) {
    const TensorSpec& spec = anatomy.spec_of(id);
    return is_float(spec.type) || spec.quantization || spec.type == ElementType::kOther;
  };
  if (op.input(0) == kNoValue || op.outputs.empty() || !may_be_real(op.input(0))) return false;
  return is_one_of(op, kThresholds) ||
         (is_one_of(op, "Cast CAST") && !may_be_real(op.outputs.front()));
}

void add_once(std::vector<ValueId>& ids, ValueId id) {
  if (id != kNoValue && std::ranges::count(ids, id) == 0) ids.push_back(id);
}

// Adds the operators that make the cut's fixed operands, and finds its inputs.
void close_cut(const Anatomy& anatomy, Cut& cut) {
  const Dataflow& dataflow = anatomy.dataflow();
  std::set<std::size_t> own(cut.operators.begin(), cut.operators.end());
  for (std::size_t next = 0; next < cut.operators.size(); ++next) {
    const std::size_t index = cut.operators[next];
    // First in the operator's own order, which another form of the model shares.
    std::vector<ValueId> operands = anatomy.graph().operators[index].inputs;
    std::ranges::copy(dataflow.operands(index), std::back_inserter(operands));
    for (const ValueId id : operands) {
      if (!std::ranges::binary_search(dataflow.operands(index), id)) continue;
      const auto producer = dataflow.producer(id);
      if (producer && own.contains(*producer)) continue;
      if (!anatomy.is_fixed(id)) {
        add_once(cut.inputs, id);
      } else if (producer) {
        own.insert(*producer);
        cut.operators.push_back(*producer);
      }
    }
  }
  std::ranges::sort(cut.operators);
}

// Parts the live operators, and finds the decisions' results.
void sort_operators(const Anatomy& anatomy, Decisions& decisions) {
  const auto is_decided = [&](ValueId id) -> bool { return decisions.is_decided[id]; };
  for (const std::size_t index : anatomy.dataflow().live_operators()) {
    const Operator& op = anatomy.graph().operators[index];
    const bool decides =
        !anatomy.dataflow().is_follower(index) && (selects(op) || is_threshold(anatomy, op));
    if (!decides && std::ranges::none_of(anatomy.dataflow().operands(index), is_decided)) continue;
    (decides ? decisions.deciding : decisions.tail).operators.push_back(index);
    if (decides && (decisions.first.empty() || (selects(op) && !decisions.selects)))
      decisions.first = op.type;
    decisions.selects |= decides && selects(op);
    for (const ValueId id : op.outputs) {
      if (id != kNoValue) decisions.is_decided[id] = true;
      if (decides) add_once(decisions.deciding.outputs, id);
    }
  }
}

std::int64_t axis_of(const Anatomy& anatomy, const Operator& op, std::int64_t rank) {
  std::int64_t axis = op.integer("axis", is_one_of(op, "ArgMax ArgMin") ? 0 : -1);
  if (is_one_of(op, "ARG_MAX ARG_MIN") && op.input(1) != kNoValue) {
    const auto& contents = anatomy.model().values[op.input(1)].contents;
    if (contents && !contents->empty()) axis = static_cast<std::int64_t>(contents->front());
  }
  return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank - 1);
}

// Where in the scores each pick stands, or -1.
std::vector<std::int64_t> places_picked(const Anatomy& anatomy, const Operator& op,
                                        const TensorView& picks, Shape shape) {
  std::vector<double> indices(picks.count());
  Coding{}.read(picks, 0, indices);
  if (shape.empty()) shape = {1};
  const auto within = [](double index, std::int64_t size) {
    return index >= 0 && index < static_cast<double>(size);
  };
  std::vector<std::int64_t> places;
  if (op.type == "NonMaxSuppression") {  // A pick is a batch, a class and a box.
    for (std::size_t row = 0; row + shape.size() <= indices.size(); row += shape.size()) {
      std::int64_t& place = places.emplace_back();
      for (std::size_t axis = 0; axis < shape.size() && place >= 0; ++axis) {
        const double index = indices[row + axis];
        place = within(index, shape[axis]) ? (place * shape[axis]) + std::llround(index) : -1;
      }
    }
    return places;
  }
  const std::int64_t axis = axis_of(anatomy, op, std::ssize(shape));
  const std::int64_t outer = element_count(std::span(shape).first(axis));
  const std::int64_t inner = element_count(std::span(shape).subspan(axis + 1));
  for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
    const bool valid = outer * inner != 0 && within(indices[i], shape[axis]);
    const std::int64_t row = i * outer / std::ssize(indices);
    places.push_back(
        valid ? (((row * shape[axis]) + std::llround(indices[i])) * inner) + (i % inner) : -1);
  }
  return places;
}

}  // namespace

Decisions find_decisions(const Anatomy& anatomy) {
  const std::size_t graph = anatomy.signature().subgraph;
  Decisions decisions{.deciding = {graph},
                      .tail = {graph},
                      .is_decided = std::vector<bool>(anatomy.model().values.size())};
  sort_operators(anatomy, decisions);
  close_cut(anatomy, decisions.deciding);
  for (const auto* needed : {&std::as_const(decisions.deciding.inputs), &anatomy.graph().outputs}) {
    for (const ValueId id : *needed) {
      if (decisions.is_decided[id] && std::ranges::count(decisions.deciding.outputs, id) == 0)
        add_once(decisions.tail.outputs, id);
    }
  }
  close_cut(anatomy, decisions.tail);
  for (const Cut* cut : {&decisions.deciding, &decisions.tail}) {
    for (const auto* ids : {&cut->inputs, &cut->outputs}) {
      for (const ValueId id : *ids) {
        if (anatomy.producer_of(id) != nullptr) add_once(decisions.crossing, id);
      }
    }
  }
  return decisions;
}

bool decide_alike(const Anatomy& anatomy, const Decisions& decisions, const Anatomy& other,
                  const Decisions& others) {
  return decisions.first == others.first &&
         decisions.deciding.outputs.size() == others.deciding.outputs.size() &&
         std::ranges::equal(decisions.crossing, others.crossing, [&](ValueId ours, ValueId theirs) {
           const TensorSpec& a = anatomy.spec_of(ours);
           const TensorSpec& b = other.spec_of(theirs);
           return decisions.is_decided[ours] == others.is_decided[theirs] &&
                  (!a.has_fixed_shape() || !b.has_fixed_shape() || a.shape == b.shape);
         });
}

std::optional<std::size_t> scores_operand(const Operator& op, std::size_t result) {
  if (is_one_of(op, "ArgMax ArgMin ARG_MAX ARG_MIN")) return 0;
  if (is_one_of(op, "TopK TOPK_V2") && result == 1) return 0;
  if (is_one_of(op, "NonMaxSuppression NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5") &&
      result == 0)
    return 1;
  return std::nullopt;
}

Tensor scores_picked(const Anatomy& anatomy, const Operator& op, const TensorView& picks,
                     const TensorView& scores, const Coding& coding) {
  std::vector<double> picked;
  for (const std::int64_t place : places_picked(anatomy, op, picks, scores.shape)) {
    picked.push_back(std::nan(""));
    if (place >= 0) coding.read(scores, place, std::span(picked).last(1));
  }
  return Tensor({ElementType::kF64, {std::ssize(picked)}, std::as_bytes(std::span(picked))});
}

bool leaves_order_open(const Operator& op) {
  return op.type == "NonMaxSuppression" || (op.type == "TopK" && op.integer("sorted", 1) == 0);
}

}  // namespace nnlap::verify
