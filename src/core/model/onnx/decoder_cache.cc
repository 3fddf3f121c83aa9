#include "core/model/onnx/decoder_cache.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/tensor.h"

namespace nnlap::onnx {
namespace {

constexpr std::string_view kNameSeparators = "._/";

// What tells a cache tensor from the others: "0 key" in both "past_key_values.0.key" and
// "present.0.key", and "k cache" in both "k_cache" and "new_k_cache".
std::string cache_label(std::string name) {
  constexpr std::string_view kBothParts = "_key_values";
  if (const std::size_t at = name.find(kBothParts); at != std::string::npos)
    name.erase(at, kBothParts.size());
  for (const std::string_view tense : {"past", "present"}) {
    if (name.starts_with(tense)) name.erase(0, tense.size());
  }
  std::vector<std::string> words;
  for (const std::string_view word : tokens(name, kNameSeparators)) {
    if (!is_among(word, "past present in input out output new next updated"))
      words.emplace_back(word);
  }
  return join(words, " ");
}

bool has_word(std::string_view name, std::string_view words) {
  return std::ranges::any_of(tokens(name, kNameSeparators),
                             [&](std::string_view word) { return is_among(word, words); });
}

bool is_recurrent(const TensorSpec& past) {
  return std::ranges::any_of(tokens("conv recurrent ssm"),
                             [&](std::string_view word) { return contains(past.name, word); });
}

// Empty if it has none, or one that an exporter made up.
std::string axis_name(const TensorSpec& spec, std::size_t axis) {
  if (axis >= spec.dimension_names.size()) return "";
  const std::string& name = spec.dimension_names[axis];
  return name.starts_with("unk__") || contains(name, "_dynamic_axes_") ? "" : name;
}

class CacheFinder {
 public:
  CacheFinder(const Model& model, const Readers& readers, const TensorSpec& tokens)
      : model_(&model),
        signature_(&model.signatures.front()),
        graph_(&model.subgraphs[signature_->subgraph]),
        readers_(&readers),
        has_free_batch_(!tokens.shape ||
                        (tokens.shape->size() == 2 && tokens.shape->front() == kFreeDimension)),
        batch_name_(has_free_batch_ ? axis_name(tokens, 0) : "") {}

  CachePort port_of(std::size_t input, std::size_t output) const {
    const TensorSpec& past = signature_->inputs[input];
    CachePort port{past.name, signature_->outputs[output].name, input, past.type};
    settle_shape(past, graph_->inputs[input], port);
    return port;
  }

  bool is_grouped_pair(std::size_t input, std::size_t output) const {
    const ValueId present = graph_->outputs[output];
    const std::vector<Reading> readings = readers_->of(graph_->inputs[input]);
    if (readings.size() != 1 || !readers_->of(present).empty()) return false;
    const auto& [op, operand] = readings.front();
    if (op->type != kGroupedAttention || op->outputs.size() < 3) return false;
    return (operand == 3 && op->outputs[1] == present) ||
           (operand == 4 && op->outputs[2] == present);
  }

 private:
  // The axis along which the graph appends to a past.
  std::optional<std::size_t> joined_axis(ValueId past, std::int64_t rank) const {
    for (const auto& [op, operand] : readers_->of(past)) {
      if (op->type != "Concat") continue;
      const std::int64_t axis = op->integer("axis", 0);
      return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
    }
    return std::nullopt;
  }

  // By its name. Without one it is the first free axis, if the tokens have a free batch. But a lone
  // free axis after a fixed 1 is the length.
  void drop_batch(const TensorSpec& past, const Shape& shape, std::optional<std::size_t> joined,
                  std::vector<std::size_t>& free) const {
    auto batch = std::ranges::find_if(free, [&](std::size_t axis) {
      const std::string name = axis_name(past, axis);
      return axis != joined && !name.empty() &&
             (name == batch_name_ || is_among(lowercase(name), "b bs bsz batch batch_size"));
    });
    if (batch == free.end()) {
      batch = std::ranges::find_if(free, [&](std::size_t axis) { return axis != joined; });
      if (batch == free.end() || !has_free_batch_ || !axis_name(past, *batch).empty()) return;
      if (free.size() == 1 && std::ranges::count(std::span(shape).first(*batch), 1) != 0) return;
    }
    free.erase(batch);
  }

  void settle_shape(const TensorSpec& past, ValueId id, CachePort& port) const {
    const auto refusal = [&](std::string_view cause) {
      return usage_error("nnlap cannot make an empty cache for its input '{}', {} {}: {}",
                         past.name, name_of(past.type), past.shape_text(), cause);
    };
    if (!past.shape) throw refusal("the model does not state its rank");
    if (past.sequence || size_of(past.type) == 0) throw refusal("it is no tensor of numbers");
    port.shape = *past.shape;
    std::vector<std::size_t> free;
    for (std::size_t axis = 0; axis < port.shape.size(); ++axis) {
      if (port.shape[axis] != kFreeDimension) continue;
      port.shape[axis] = 1;
      free.push_back(axis);
    }
    const auto joined = joined_axis(id, std::ssize(port.shape));
    drop_batch(past, *past.shape, joined, free);
    if (free.size() == 2 && free.back() + 1 == port.shape.size() && free.back() != joined) {
      if (const auto size = head_size(id)) {
        port.shape.back() = *size;
        free.pop_back();
      }
    }
    if (free.size() > 1) throw refusal("the model leaves more free than the batch and the length");
    if (free.empty() && !is_recurrent(past))
      throw refusal("its length is fixed").with_hint("export it with a free sequence length");
    if (!free.empty()) port.axis = free.front();
    element_count(port.shape);  // Refuses an absurd size.
  }

  // GenAI's builder leaves it free in the cache.
  std::optional<std::int64_t> head_size(ValueId past) const {
    for (const Reading& reading : readers_->of(past)) {
      if (const std::int64_t size = head_size_at(*reading.op); size > 0) return size;
    }
    return std::nullopt;
  }

  // The new keys that are joined to a past have it, and an attention's result has that much for
  // each head. Not positive if the operator does not tell.
  std::int64_t head_size_at(const Operator& op) const {
    if (op.type == "Concat" && op.input(1) != kNoValue) {
      const auto& joined = model_->values[op.input(1)].spec.shape;
      return joined && !joined->empty() ? joined->back() : 0;
    }
    const std::int64_t heads = op.integer("num_heads", op.integer("q_num_heads", 0));
    const std::int64_t width = op.outputs.empty() ? 0 : width_of(op.outputs.front());
    return heads > 0 && width % heads == 0 ? width / heads : 0;
  }

  // As declared, or as the matrix that it is multiplied by has it. Not positive if neither tells.
  std::int64_t width_of(ValueId id) const {
    if (id == kNoValue) return 0;
    const auto& declared = model_->values[id].spec.shape;
    if (declared && declared->size() == 3 && declared->back() > 0) return declared->back();
    const std::vector<Reading> readings = readers_->of(id);
    if (readings.empty() || readings.front().operand != 0) return 0;
    const Operator& product = *readings.front().op;
    if (product.type != "MatMul" || product.input(1) == kNoValue) return product.integer("K", 0);
    const auto& matrix = model_->values[product.input(1)].spec.shape;
    return matrix && matrix->size() == 2 ? matrix->front() : 0;
  }

  const Model* model_;
  const Signature* signature_;
  const Subgraph* graph_;
  const Readers* readers_;
  bool has_free_batch_;
  std::string batch_name_;
};

}  // namespace

bool is_past(const TensorSpec& input) {
  // Anything smaller is a count or a position, such as past_sequence_length or cache_position.
  if (input.shape && input.shape->size() < (is_float(input.type) ? 2 : 3)) return false;
  if (!input.shape && !is_float(input.type)) return false;
  return input.name.starts_with("past") || has_word(input.name, "past cache kv");
}

Presents find_presents(const Signature& signature) {
  std::map<std::string, std::size_t> by_label;
  for (std::size_t i = 0; i < signature.outputs.size(); ++i) {
    const std::string& name = signature.outputs[i].name;
    if (!name.starts_with("present") && !has_word(name, "present past cache kv new next updated"))
      continue;
    const auto [entry, is_new] = by_label.try_emplace(cache_label(name), i);
    if (!is_new && name.starts_with("present")) entry->second = i;
  }
  Presents presents;
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    if (!is_past(signature.inputs[i])) continue;
    if (const auto present = by_label.extract(cache_label(signature.inputs[i].name)))
      presents.emplace(i, present.mapped());
  }
  return presents;
}

void add_cache_ports(const Model& model, const Readers& readers, const Presents& presents,
                     DecoderPorts& ports) {
  using enum StepPort::Role;
  const CacheFinder finder(model, readers,
                           model.signatures.front().inputs[ports.find(kTokens)->input]);
  bool is_grouped = true;
  for (const auto& [input, output] : presents) {
    if (ports.cache.emplace_back(finder.port_of(input, output)).counts_tokens())
      is_grouped &= finder.is_grouped_pair(input, output);
  }
  ports.can_grow_in_place = is_grouped &&
                            std::ranges::any_of(ports.cache, &CachePort::counts_tokens) &&
                            (ports.find(kMask) != nullptr || ports.find(kLastPosition) != nullptr);
}

}  // namespace nnlap::onnx
