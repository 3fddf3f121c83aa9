#include "core/model/genai/config.h"

#include <algorithm>
#include <limits>

#include "core/base/folders.h"

namespace nnlap::genai {
namespace {

using json_fields::field;
using json_fields::Json;
using json_fields::optional_field;

constexpr limits::Limit kLayers{10'000, "layers"};

bool has_content(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && !found->empty();
}

const Json* object_in(const Json& value) {
  if (!value.is_object()) throw usage_error("an object is expected, not {}", value.type_name());
  return &value;
}

std::int64_t size_in(const Json& value) {
  constexpr std::size_t kMost = std::numeric_limits<std::int32_t>::max();
  const std::size_t size = json_fields::count_in(value);
  if (size == 0 || size > kMost) throw usage_error("{} is not from 1 to {}", size, kMost);
  return static_cast<std::int64_t>(size);
}

// GenAI hands the names of a cache's tensors to printf, with the number of the layer.
void require_plain_names(const Json& value) {
  if (value.is_structured()) std::ranges::for_each(value, require_plain_names);
  if (!value.is_string()) return;
  const auto& name = value.get_ref<const std::string&>();
  if (std::ranges::count(name, '%') > (contains(name, "%d") ? 1 : 0))
    throw usage_error("the name '{}' may have one %d, and no other %", name);
}

void require_only_a_decoder(const Json& model, const std::string& architecture) {
  for (const auto& [part, value] : model.items()) {
    if (part == "decoder" || !value.is_object() || value.empty()) continue;
    throw usage_error("this {} model has a part '{}', so it is no plain text decoder", architecture,
                      part)
        .with_hint("`nnlap run` measures each of its ONNX files");
  }
}

void require_plain_decoder(const Json& decoder) {
  if (has_content(decoder, "pipeline")) {
    throw usage_error("it is a pipeline of several models, which nnlap cannot generate from")
        .with_hint("give the model's folder for the CPU");
  }
  if (has_content(decoder, "shared_initializers"))
    throw usage_error("it shares its weights with another model, so it is no plain text decoder");
  const auto slides = [](const Json& window) {
    return optional_field(window, "slide_inputs", json_fields::truth_of).value_or(true);
  };
  if (optional_field(decoder, "sliding_window", slides).value_or(false)) {
    throw usage_error("it pads its tokens to windows of a fixed size, as an NPU needs")
        .with_hint("give the model's folder for the CPU");
  }
  const auto is_paged = [](const Json& inputs) { return inputs.contains("block_table"); };
  if (optional_field(decoder, "inputs", is_paged).value_or(false)) {
    throw usage_error("its cache is paged, which only GenAI's engine for servers can run")
        .with_hint("build the model without paged attention");
  }
  if (const auto options = optional_field(decoder, "session_options", object_in);
      options && has_content(**options, "custom_ops_library")) {
    throw usage_error("its custom_ops_library would load code")
        .with_hint("if you trust that library, give the ONNX file itself, with -b ort,ops=PATH");
  }
  for (const auto& [key, value] : decoder.items()) {
    if (key != "filename" && key != "session_options") require_plain_names(value);
  }
}

Config read_model_section(const Json& model) {
  Config config{.architecture = field(model, "type", json_fields::text_of)};
  require_only_a_decoder(model, config.architecture);
  const Json& decoder = *field(model, "decoder", object_in);
  in_context("'decoder'", [&] {
    require_plain_decoder(decoder);
    config.graph = inner_path_at(decoder, "filename");
    if (config.graph.empty()) throw usage_error("'filename' is missing");
    config.layers = field(decoder, "num_hidden_layers", size_in);
    kLayers.require(config.layers);
  });
  config.vocabulary = field(model, "vocab_size", size_in);
  config.context_limit = field(model, "context_length", size_in);
  config.tokenizer_folder = inner_path_at(model, "tokenizer_dir");
  return config;
}

}  // namespace

bool is_config(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.size() > limits::kSettingsBytes.most) return false;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  // A tokenizer.json has a model and a decoder too.
  if (!trim(text).starts_with('{') || !contains(text, "\"model\"") ||
      !contains(text, "\"decoder\""))
    return false;
  try {
    const Json json = json_fields::parse(text);
    // What `nnlap inspect` writes of a decoder has both as well.
    return !json.contains("nnlap") && json.contains("model") && json["model"].contains("decoder") &&
           json["model"]["decoder"].is_object();
  } catch (const Error&) {
    return contains(text, "\"context_length\"");
  }
}

bool is_of_another_kind(const std::filesystem::path& config) {
  bool is_understood = false;
  try {
    const Json whole = json_fields::read_file(config);
    const Json& model = *field(whole, "model", object_in);
    const std::string architecture = field(model, "type", json_fields::text_of);
    is_understood = true;
    require_only_a_decoder(model, architecture);
    if (const auto decoder = model.find("decoder"); decoder != model.end())
      require_plain_decoder(*decoder);
    return false;
  } catch (const Error&) {
    return is_understood;
  }
}

Config read_config(const MappedFile& file) {
  Json whole = json_fields::read_file(file.path());
  Config config = field(whole, "model", read_model_section);
  optional_field(whole, "search", object_in);
  config.whole = std::move(whole);
  return config;
}

std::filesystem::path inner_path_at(const Json& object, const char* key) {
  const auto read = [](const Json& value) {
    const std::string name = json_fields::text_of(value);
    if (name.find('\0') != std::string::npos)
      throw usage_error("{} is no name for a file", value.dump());
    if (!name.empty() && !stays_inside(name))
      throw usage_error("'{}' is outside the model's folder", name);
    return std::filesystem::path(name).lexically_normal();
  };
  return optional_field(object, key, read).value_or(std::filesystem::path());
}

}  // namespace nnlap::genai
