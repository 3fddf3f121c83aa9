#include "core/model/onnx/decoder.h"

#include <array>
#include <filesystem>

#include "core/base/error.h"
#include "core/model/onnx/decoder_ports.h"
#include "core/model/onnx/decoder_weights.h"
#include "core/plan/json_fields.h"

namespace nnlap::onnx {
namespace {

// Each family of models has its own word for it.
constexpr auto kContextKeys = std::to_array<const char*>(
    {"context_length", "max_position_embeddings", "n_positions", "max_seq_len", "seq_length"});

// Python writes numbers that JSON lacks, and Mamba's configurations have one. None is read here.
json_fields::Json parse_python_json(std::string text) {
  for (const std::string_view word : {"Infinity", "NaN"}) {
    const std::string stand_in = "0" + std::string(word.size() - 1, ' ');
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at))
      text.replace(at, word.size(), stand_in);
  }
  return json_fields::parse(text);
}

void read_configuration(const json_fields::Json& whole, DecoderFacts& facts) {
  using json_fields::optional_field;
  // GenAI's has a section for the model, and a multimodal model's has one for its decoder.
  const json_fields::Json* section = &whole;
  for (const char* const key : {"model", "text_config"}) {
    if (whole.contains(key) && whole[key].is_object()) section = &whole[key];
  }
  const auto size_at = [&](const char* key) -> std::optional<std::int64_t> {
    const auto found = section->find(key);
    if (found == section->end() || !found->is_number_integer() || *found <= 0) return std::nullopt;
    return found->get<std::int64_t>();
  };
  facts.architecture =
      optional_field(*section, section->contains("model_type") ? "model_type" : "type",
                     json_fields::text_of)
          .value_or("");
  for (const char* const key : kContextKeys) {
    if (!facts.context_limit) facts.context_limit = size_at(key);
  }
}

// Repositories keep their exports in a folder `onnx`, below the configuration.
void add_configuration(const std::filesystem::path& model, DecoderFacts& facts) {
  const std::filesystem::path folder = absolute(model).lexically_normal().parent_path();
  for (const std::filesystem::path& place : {folder, folder.parent_path()}) {
    for (const char* const name : {"genai_config.json", "config.json"}) {
      const std::filesystem::path file = place / name;
      if (std::error_code unreadable; !is_regular_file(file, unreadable)) continue;
      in_context(file.string(),
                 [&] { read_configuration(parse_python_json(read_text(file)), facts); });
      return;
    }
  }
}

std::optional<std::int64_t> find_vocabulary(const TensorSpec& logits,
                                            std::optional<std::int64_t> token_rows) {
  if (!logits.shape || logits.shape->empty() || logits.shape->back() <= 0) return std::nullopt;
  // Either may be padded, and a multimodal model reads a few tokens that it never writes.
  if (token_rows && logits.shape->back() < *token_rows / 2) {
    throw usage_error("it is a classifier, not a decoder: it reads {} tokens, and gives {} scores",
                      *token_rows, logits.shape->back())
        .with_hint("measure it with `nnlap run`");
  }
  return logits.shape->back();
}

}  // namespace

DecoderFacts describe_decoder(const Model& model) {
  const DecoderPorts ports = find_decoder_ports(model);
  DecoderFacts facts;
  add_configuration(model.file.path(), facts);
  const PositionTables positions = find_position_tables(model, ports);
  facts.vocabulary = find_vocabulary(ports.logits, tally_weights(model, ports, positions, facts));
  if (const auto limit = positions.context_limit)
    facts.context_limit = std::min(facts.context_limit.value_or(*limit), *limit);
  for (const CachePort& port : ports.cache) {
    if (!port.axis) continue;
    facts.cache_bytes_per_token =
        facts.cache_bytes_per_token.value_or(0) + static_cast<std::int64_t>(port.bytes_with(1));
  }
  return facts;
}

}  // namespace nnlap::onnx
