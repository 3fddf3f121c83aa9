#include "core/model/onnx/decoder_ports.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/tensor.h"

namespace nnlap::onnx {
namespace {

using Role = StepPort::Role;

constexpr std::string_view kGroupedAttention = "com.microsoft:GroupQueryAttention";
constexpr const char* kExportWithCache =
    "export it with past and present tensors, as Optimum's task text-generation-with-past does";

struct KnownInput {
  std::string_view name;
  Role role;
  std::size_t least_rank;
  std::size_t most_rank;
};

constexpr auto kKnownInputs = std::to_array<KnownInput>({
    {"input_ids", Role::kTokens, 2, 2},
    {"position_ids", Role::kPositions, 2, 3},  // Qwen's have a row each for time, height and width.
    {"cache_position", Role::kPositions, 1, 1},
    {"token_type_ids", Role::kTokenTypes, 2, 2},
    {"attention_mask", Role::kMask, 2, 2},
    {"num_logits_to_keep", Role::kRowsToScore, 0, 0},
    {"logits_to_keep", Role::kRowsToScore, 0, 0},
    {"use_cache_branch", Role::kHasCache, 0, 1},
    {"beam_idx", Role::kBeam, 1, 1},
});

// What tells a cache tensor from the others: ".0.key" in both "past_key_values.0.key" and
// "present.0.key". Nothing if the name does not begin with `tense`.
std::optional<std::string_view> cache_label(std::string_view name, std::string_view tense) {
  constexpr std::string_view kBothParts = "_key_values";
  if (!name.starts_with(tense)) return std::nullopt;
  name.remove_prefix(tense.size());
  if (name.starts_with(kBothParts)) name.remove_prefix(kBothParts.size());
  return name;
}

bool is_past(const TensorSpec& spec) {
  constexpr std::size_t kLeastRank = 3;  // Otherwise it is a count, such as past_sequence_length.
  return cache_label(spec.name, "past") && (!spec.shape || spec.shape->size() >= kLeastRank);
}

const TensorSpec* port_named(std::span<const TensorSpec> ports, std::string_view name) {
  const auto found = std::ranges::find(ports, name, &TensorSpec::name);
  return found == ports.end() ? nullptr : &*found;
}

std::string names_of_ports(std::span<const TensorSpec> ports) {
  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> names;
  for (const TensorSpec& port : ports.first(std::min(kMostNamed, ports.size())))
    names.push_back(fmt::format("'{}'", port.name));
  if (ports.size() > kMostNamed) names.push_back(fmt::format("{} more", ports.size() - kMostNamed));
  return names.empty() ? "none" : join(names);
}

const TensorSpec& find_tokens(const Signature& signature) {
  for (const TensorSpec& input : signature.inputs) {
    if (!contains(input.name, "encoder") && !contains(input.name, "_cross")) continue;
    throw usage_error("it is one half of an encoder-decoder: it takes '{}'", input.name)
        .with_hint("nnlap generates from models that have only a decoder; try `nnlap run --feed`");
  }
  if (const TensorSpec* const tokens = port_named(signature.inputs, "input_ids")) return *tokens;
  if (port_named(signature.inputs, "inputs_embeds") != nullptr) {
    throw usage_error("it takes embeddings, 'inputs_embeds', and no tokens")
        .with_hint("export it with its embedding table, so that it takes 'input_ids'");
  }
  throw usage_error("it is no decoder: it has no input named 'input_ids', only {}",
                    names_of_ports(signature.inputs))
      .with_hint("measure it with `nnlap run`");
}

const TensorSpec& find_logits(const Signature& signature, bool has_cache) {
  const TensorSpec* const logits = port_named(signature.outputs, "logits");
  if (logits == nullptr) {
    throw usage_error("it is no decoder: it has no output named 'logits', only {}",
                      names_of_ports(signature.outputs))
        .with_hint(has_cache ? "export it with its head" : "measure an encoder with `nnlap run`");
  }
  if (!is_float(logits->type))
    throw usage_error("its 'logits' are {}, and not floating-point", name_of(logits->type));
  if (has_cache) return *logits;
  if (logits->shape && logits->shape->size() < 3) {
    throw usage_error("it is a classifier, not a decoder: its 'logits' are {}, and it has no cache",
                      logits->shape_text())
        .with_hint("measure it with `nnlap run`");
  }
  const auto is_present = [](const TensorSpec& spec) { return spec.name.starts_with("present"); };
  if (std::ranges::any_of(signature.outputs, is_present)) {
    throw usage_error("it gives a cache and takes none, so it can only read a prompt")
        .with_hint("name the merged decoder, which Optimum calls decoder_model_merged.onnx");
  }
  throw usage_error("it has no cache: it is an encoder, or a decoder that was exported without one")
      .with_hint(kExportWithCache);
}

bool grows(Role role) {
  return role == Role::kTokens || role == Role::kPositions || role == Role::kTokenTypes ||
         role == Role::kMask;
}

StepPort step_port(const TensorSpec& input, bool takes_one_token) {
  const auto refusal = [&](std::string_view cause) {
    return usage_error("nnlap cannot fill its input '{}', {} {}: {}", input.name,
                       name_of(input.type), input.shape_text(), cause)
        .with_hint("`nnlap run` takes any input with -i, and carries a cache with --feed");
  };
  const auto* const known = std::ranges::find(kKnownInputs, input.name, &KnownInput::name);
  if (known == kKnownInputs.end()) throw refusal("its name does not tell what it is for");
  Shape shape = input.shape.value_or(Shape(known->least_rank, kFreeDimension));
  if (shape.size() < known->least_rank || shape.size() > known->most_rank)
    throw refusal("such an input has another rank");
  const bool counts = known->role != Role::kMask && known->role != Role::kHasCache;
  if (input.sequence || size_of(input.type) == 0 ||
      (counts && input.type != ElementType::kI32 && input.type != ElementType::kI64))
    throw refusal("such an input has another type");
  if (grows(known->role) && shape.back() != kFreeDimension) {
    const bool suffices = takes_one_token && known->role != Role::kMask && shape.back() == 1;
    if (!suffices) throw refusal("its length is fixed");
  }

  std::ranges::replace(shape, kFreeDimension, 1);
  constexpr std::int64_t kMostRowsOfPositions = 4;
  const bool has_rows = shape.size() == 3 && shape[1] == 1;
  if (element_count(shape) > (has_rows ? kMostRowsOfPositions : 1) || element_count(shape) == 0)
    throw refusal("nnlap generates one sequence at a time");
  return {known->role, input.name, input.type, std::move(shape)};
}

// The operators that read each value.
using Readers = std::multimap<ValueId, const Operator*>;

Readers find_readers(const Model& model) {
  Readers readers;
  for (const Operator* const op : model.operators_under(model.signatures.front().subgraph)) {
    for (const ValueId input : op->inputs) {
      if (input != kNoValue) readers.emplace(input, op);
    }
  }
  return readers;
}

class CacheFinder {
 public:
  CacheFinder(const Model& model, const TensorSpec& tokens)
      : model_(&model),
        signature_(&model.signatures.front()),
        graph_(&model.subgraphs[signature_->subgraph]),
        readers_(find_readers(model)),
        has_free_batch_(!tokens.shape || tokens.shape->empty() ||
                        tokens.shape->front() == kFreeDimension),
        batch_name_(dimension_name(tokens, 0)) {
    for (std::size_t i = 0; i < signature_->outputs.size(); ++i) {
      if (const auto label = cache_label(signature_->outputs[i].name, "present"))
        presents_.emplace(*label, i);
    }
  }

  void add_to(DecoderPorts& ports) {
    bool is_grouped = true;
    for (std::size_t i = 0; i < signature_->inputs.size(); ++i) {
      const TensorSpec& past = signature_->inputs[i];
      if (!is_past(past)) continue;
      const auto present = presents_.extract(cache_label(past.name, "past").value_or(""));
      if (!present) {
        throw usage_error("its input '{}' has no output that continues it", past.name)
            .with_hint(kExportWithCache);
      }
      CachePort port{past.name, signature_->outputs[present.mapped()].name, past.type};
      settle_shape(past, graph_->inputs[i], port);
      if (port.axis) is_grouped &= is_grouped_pair(graph_->inputs[i], present.mapped());
      ports.cache.push_back(std::move(port));
    }
    const bool lengthens = std::ranges::any_of(ports.cache, &CachePort::counts_tokens);
    ports.can_grow_in_place = lengthens && is_grouped && ports.find(Role::kMask) != nullptr;
  }

 private:
  static std::string dimension_name(const TensorSpec& spec, std::size_t axis) {
    return axis < spec.dimension_names.size() ? spec.dimension_names[axis] : "";
  }

  static bool is_recurrent(const TensorSpec& past) {
    return std::ranges::any_of(tokens("conv recurrent ssm"),
                               [&](std::string_view word) { return contains(past.name, word); });
  }

  // Where axes have no names, the batch is the first that is free.
  bool is_batch(const std::string& name) const {
    if (name.empty() || name.starts_with("unk__")) return has_free_batch_;
    return name == batch_name_ || name == "batch_size" || name == "batch";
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
    if (!free.empty() && is_batch(dimension_name(past, free.front()))) free.erase(free.begin());
    if (free.size() == 2 && free.back() + 1 == port.shape.size()) {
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
    for (auto [reader, end] = readers_.equal_range(past); reader != end; ++reader) {
      if (const std::int64_t size = head_size_at(*reader->second); size > 0) return size;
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
    const auto reader = readers_.find(id);
    if (reader == readers_.end() || reader->second->input(0) != id) return 0;
    const Operator& product = *reader->second;
    if (product.type != "MatMul" || product.input(1) == kNoValue) return product.integer("K", 0);
    const auto& matrix = model_->values[product.input(1)].spec.shape;
    return matrix && matrix->size() == 2 ? matrix->front() : 0;
  }

  bool is_grouped_pair(ValueId past, std::size_t output) const {
    const ValueId present = graph_->outputs[output];
    if (readers_.count(past) != 1 || readers_.contains(present)) return false;
    const Operator& op = *readers_.find(past)->second;
    if (op.type != kGroupedAttention || op.outputs.size() < 3) return false;
    return (op.input(3) == past && op.outputs[1] == present) ||
           (op.input(4) == past && op.outputs[2] == present);
  }

  const Model* model_;
  const Signature* signature_;
  const Subgraph* graph_;
  Readers readers_;
  bool has_free_batch_;
  std::string batch_name_;
  std::map<std::string_view, std::size_t> presents_;  // The outputs that have no past yet.
};

}  // namespace

Shape CachePort::shape_with(std::int64_t tokens) const {
  Shape longer = shape;
  if (axis) longer[*axis] = tokens;
  return longer;
}

std::size_t CachePort::bytes_with(std::int64_t tokens) const {
  return byte_size(type, shape_with(tokens));
}

const StepPort* DecoderPorts::find(StepPort::Role role) const {
  const auto found = std::ranges::find(step, role, &StepPort::role);
  return found == step.end() ? nullptr : &*found;
}

DecoderPorts find_decoder_ports(const Model& model) {
  const Signature& signature = model.signatures.front();
  const TensorSpec& tokens = find_tokens(signature);
  const bool has_past = std::ranges::any_of(signature.inputs, is_past);
  const bool has_variables = std::ranges::count(model.subgraphs[signature.subgraph].operators,
                                                "ReadValue", &Operator::type) != 0;
  if (has_past && has_variables)
    throw usage_error("it keeps a cache both in variables and in past tensors");

  DecoderPorts ports{.logits = find_logits(signature, has_past || has_variables)};
  ports.takes_one_token = tokens.shape && !tokens.shape->empty() && tokens.shape->back() == 1;
  for (const TensorSpec& input : signature.inputs) {
    if (!is_past(input)) ports.step.push_back(step_port(input, ports.takes_one_token));
  }
  if (has_past) CacheFinder(model, tokens).add_to(ports);
  return ports;
}

}  // namespace nnlap::onnx
