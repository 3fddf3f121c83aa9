#include "core/model/onnx/decoder_ports.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/onnx/decoder_cache.h"
#include "core/tensor/tensor.h"

namespace nnlap::onnx {
namespace {

using Role = StepPort::Role;

constexpr const char* kExportWithCache =
    "export it with past and present tensors, as Optimum's task text-generation-with-past does";

struct KnownInput {
  std::string_view names;  // With spaces between.
  Role role;
  std::size_t least_rank;
  std::size_t most_rank;
  std::size_t usual_rank;  // For a model that states none.
};

constexpr auto kKnownInputs = std::to_array<KnownInput>({
    {"input_ids", Role::kTokens, 1, 2, 2},
    // Qwen's have a row each for time, height and width.
    {"position_ids positions position pos_ids pos", Role::kPositions, 1, 3, 2},
    {"cache_position input_pos", Role::kPositions, 1, 2, 1},
    {"token_type_ids", Role::kTokenTypes, 1, 2, 2},
    {"attention_mask", Role::kMask, 1, 2, 2},
    {"past_sequence_length past_seq_len past_key_values_length past_length past_len start_pos",
     Role::kPastLength, 0, 2, 1},
    {"total_sequence_length total_seq_len", Role::kTotalLength, 0, 1, 0},
    {"seqlens_k", Role::kLastPosition, 0, 2, 1},
    {"num_logits_to_keep logits_to_keep", Role::kRowsToScore, 0, 1, 0},
    {"use_cache_branch", Role::kHasCache, 0, 1, 0},
    {"beam_idx", Role::kBeam, 1, 1, 1},
});

const KnownInput* known_by_name(std::string_view name) {
  const auto* const known = std::ranges::find_if(kKnownInputs, [&](const KnownInput& each) {
    return std::ranges::count(tokens(each.names), name) != 0;
  });
  return known == kKnownInputs.end() ? nullptr : known;
}

const KnownInput* known_by_role(Role role) {
  return std::ranges::find(kKnownInputs, role, &KnownInput::role);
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

bool chooses_rows(const Reading& reading) {
  return reading.operand == 1 &&
         is_any_of(*reading.op, {"Gather", "com.microsoft:GatherBlockQuantized"});
}

// The shape of the table in which a value looks up rows. Null if there is none.
const Shape* embedding_of(const Model& model, const Readers& readers, ValueId id) {
  for (const Reading& reading : readers.final_of(id)) {
    if (!chooses_rows(reading) || reading.op->input(0) == kNoValue) continue;
    const auto& table = model.values[reading.op->input(0)].spec.shape;
    if (table && table->size() == 2 && is_fixed(*table) && lookup_axis(*reading.op) == 0)
      return &*table;
  }
  return nullptr;
}

// Their place among the inputs.
std::size_t find_tokens(const Model& model, const Readers& readers) {
  const Signature& signature = model.signatures.front();
  for (const TensorSpec& input : signature.inputs) {
    if (!contains(input.name, "encoder") && !contains(input.name, "_cross")) continue;
    throw usage_error("it is one half of an encoder-decoder: it takes '{}'", input.name)
        .with_hint("nnlap generates from models that have only a decoder; try `nnlap run --feed`");
  }
  if (const TensorSpec* const tokens = port_named(signature.inputs, "input_ids"))
    return tokens - signature.inputs.data();
  if (port_named(signature.inputs, "inputs_embeds") != nullptr) {
    throw usage_error("it takes embeddings, 'inputs_embeds', and no tokens")
        .with_hint("export it with its embedding table, so that it takes 'input_ids'");
  }
  std::vector<std::size_t> embedded;
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const TensorSpec& input = signature.inputs[i];
    if (is_integer(input.type) && known_by_name(input.name) == nullptr &&
        embedding_of(model, readers, model.subgraphs[signature.subgraph].inputs[i]) != nullptr)
      embedded.push_back(i);
  }
  if (embedded.size() == 1) return embedded.front();
  if (embedded.size() > 1) {
    throw usage_error("both '{}' and '{}' could be its tokens", signature.inputs[embedded[0]].name,
                      signature.inputs[embedded[1]].name)
        .with_hint("name the tokens 'input_ids', and their positions 'position_ids'");
  }
  throw usage_error("it is no decoder: it has no input named 'input_ids', only {}",
                    names_of_ports(signature.inputs))
      .with_hint("measure it with `nnlap run`");
}

// The only output beside the cache, if it has a number for each row of the embedding. A hidden
// state has one for each column, and probabilities are no logits.
const TensorSpec* unnamed_logits(const Model& model, const Presents& presents,
                                 const Shape* embedding) {
  const Signature& signature = model.signatures.front();
  if (embedding == nullptr || embedding->front() == embedding->back() ||
      signature.outputs.size() != presents.size() + 1)
    return nullptr;
  std::set<std::size_t> taken;
  for (const auto& [input, output] : presents) taken.insert(output);
  std::size_t place = 0;
  while (taken.contains(place)) ++place;
  const TensorSpec& output = signature.outputs[place];
  if (!output.shape || output.shape->empty() || output.shape->back() != embedding->front())
    return nullptr;
  const std::vector<const Operator*> producers = find_producers(model);
  ValueId id = source_of(producers, model.subgraphs[signature.subgraph].outputs[place]);
  // Only the last token's row may have been picked.
  if (id != kNoValue && producers[id] != nullptr && is_any_of(*producers[id], {"Gather", "Slice"}))
    id = source_of(producers, producers[id]->input(0));
  const Operator* const head = id == kNoValue ? nullptr : producers[id];
  const bool is_linear = head != nullptr && (is_any_of(*head, {"Add", "Gemm", "LogSoftmax"}) ||
                                             contains(head->type, "MatMul"));
  return is_linear ? &output : nullptr;
}

const TensorSpec& check_logits(const Signature& signature, const TensorSpec* logits,
                               bool has_cache) {
  if (logits == nullptr) {
    throw usage_error("it is no decoder: it has no output named 'logits', only {}",
                      names_of_ports(signature.outputs))
        .with_hint(has_cache ? "export it with its head" : "measure an encoder with `nnlap run`");
  }
  if (!is_float(logits->type))
    throw usage_error("its '{}' are {}, and not floating-point", logits->name,
                      name_of(logits->type));
  if (has_cache) return *logits;
  if (logits->shape && logits->shape->size() < 3) {
    throw usage_error("it is a classifier, not a decoder: its '{}' are {}, and it has no cache",
                      logits->name, logits->shape_text())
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

// By its name, unless it is an operand of GroupQueryAttention that says what it is.
const KnownInput* identify(const TensorSpec& input, std::span<const Reading> readings) {
  constexpr std::size_t kSeqlensOperand = 5;
  if (const KnownInput* const known = known_by_name(input.name)) return known;
  for (const auto& [op, operand] : readings) {
    if (op->type != kGroupedAttention) continue;
    if (operand == kSeqlensOperand) return known_by_role(Role::kLastPosition);
    if (operand == kSeqlensOperand + 1) return known_by_role(Role::kTotalLength);
  }
  return nullptr;
}

// In Transformers a number counts the last rows, and a list has the rows themselves.
std::optional<Role> meaning_of_rows(const Shape& shape, std::span<const Reading> readings) {
  if (shape.empty()) return Role::kRowsToScore;
  if (readings.empty()) return std::nullopt;
  if (std::ranges::all_of(readings, chooses_rows)) return Role::kRowToScore;
  const auto counts_back = [](const Reading& reading) {
    return is_any_of(*reading.op, {"Mul", "Neg"}) ||
           (reading.op->known_type() == "Sub" && reading.operand == 1);
  };
  return std::ranges::all_of(readings, counts_back) ? std::optional(Role::kRowsToScore)
                                                    : std::nullopt;
}

// ONNX Runtime's attentions take the past's length only to write into a past of fixed length.
bool writes_into_past(const Reading& reading) {
  return reading.op->custom && reading.op->type.ends_with("Attention") &&
         reading.op->type != kGroupedAttention;
}

StepPort step_port(const TensorSpec& input, std::size_t place, const KnownInput* known,
                   std::span<const Reading> readings, bool takes_one_token) {
  const auto refusal = [&](std::string_view cause) {
    return usage_error("nnlap cannot fill its input '{}', {} {}: {}", input.name,
                       name_of(input.type), input.shape_text(), cause)
        .with_hint("`nnlap run` takes any input with -i, and carries a cache with --feed");
  };
  if (known == nullptr) throw refusal("its name does not tell what it is for");
  Shape shape = input.shape.value_or(Shape(known->usual_rank, kFreeDimension));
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

  if (known->role == Role::kPastLength && std::ranges::any_of(readings, writes_into_past))
    throw refusal("the attention that reads it needs a cache of fixed length");
  const auto role =
      known->role == Role::kRowsToScore ? meaning_of_rows(shape, readings) : known->role;
  if (!role) throw refusal("the graph does not tell whether it counts rows or lists them");

  std::ranges::replace(shape, kFreeDimension, 1);
  constexpr std::int64_t kMostRowsOfPositions = 4;
  const bool has_rows = shape.size() == 3 && shape[1] == 1;
  if (element_count(shape) > (has_rows ? kMostRowsOfPositions : 1) || element_count(shape) == 0)
    throw refusal("nnlap generates one sequence at a time");
  return {*role, input.name, place, input.type, std::move(shape)};
}

}  // namespace

std::int64_t StepPort::number(std::int64_t held, std::int64_t count) const {
  switch (role) {
    case Role::kPositions:
    case Role::kPastLength:
      return held;
    case Role::kTotalLength:
      return held + count;
    case Role::kLastPosition:
      return held + count - 1;
    case Role::kRowToScore:
      return count - 1;
    case Role::kHasCache:
      return held > 0 ? 1 : 0;
    case Role::kMask:
    case Role::kRowsToScore:
      return 1;
    case Role::kTokens:
    case Role::kTokenTypes:
    case Role::kBeam:
      break;
  }
  return 0;
}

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
  const Subgraph& graph = model.subgraphs[signature.subgraph];
  const Readers readers(model);
  const std::size_t tokens = find_tokens(model, readers);
  const bool has_past = std::ranges::any_of(signature.inputs, is_past);
  const bool has_variables = std::ranges::count(graph.operators, "ReadValue", &Operator::type) != 0;
  if (has_past && has_variables)
    throw usage_error("it keeps a cache both in variables and in past tensors");

  const Presents presents = find_presents(signature);
  const TensorSpec* logits = port_named(signature.outputs, "logits");
  if (logits == nullptr)
    logits = unnamed_logits(model, presents, embedding_of(model, readers, graph.inputs[tokens]));
  DecoderPorts ports{.logits = check_logits(signature, logits, has_past || has_variables)};
  const auto& token_shape = signature.inputs[tokens].shape;
  ports.takes_one_token = token_shape && !token_shape->empty() && token_shape->back() == 1;
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const TensorSpec& input = signature.inputs[i];
    if (presents.contains(i)) continue;
    if (is_past(input)) {
      throw usage_error("its input '{}' has no output that continues it", input.name)
          .with_hint(kExportWithCache);
    }
    const std::vector<Reading> readings = readers.final_of(graph.inputs[i]);
    const KnownInput* const known =
        i == tokens ? known_by_role(Role::kTokens) : identify(input, readings);
    ports.step.push_back(step_port(input, i, known, readings, ports.takes_one_token));
  }
  add_cache_ports(model, readers, presents, ports);
  return ports;
}

}  // namespace nnlap::onnx
