#include "core/model/genai/reader.h"

#include <algorithm>
#include <array>

#include "core/model/allowance.h"
#include "core/model/genai/config.h"
#include "core/model/onnx/reader.h"
#include "core/model/weights.h"

namespace nnlap::genai {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTokenizerConfig = "tokenizer_config.json";
constexpr const char* kTokenizerModule = "tokenizer_module.json";

// The vocabulary that a tokenizer's settings name in place of tokenizer.json, if any. The rest of
// them is for the engine to judge, and only if a text is given.
fs::path vocabulary_named_in(const MappedFile& settings) {
  using json_fields::Json;
  static constexpr const char* kKey = "tiktoken_file";
  const auto is_wanted = [](int depth, Json::parse_event_t event, const Json& parsed) {
    return depth <= 1 && (event != Json::parse_event_t::key || parsed == kKey);
  };
  limits::kSettingsBytes.require(settings.bytes().size());
  const Json json = Json::parse(as_text(settings.bytes()), is_wanted, /*allow_exceptions=*/false,
                                /*ignore_comments=*/true);
  return json.is_object() ? inner_path_at(json, kKey) : fs::path();
}

class FolderReader {
 public:
  explicit FolderReader(Model& model)
      : model_(&model), mapper_(model), folder_(fs::path(model.file.path()).parent_path()) {}

  void add_graph(const fs::path& name) {
    add(name);
    const Model graph = read_graph(*model_);
    for (const MappedFile& data : graph.weight_files)
      add(fs::absolute(data.path()).lexically_relative(fs::absolute(folder_ / ".")));
    model_->producer = graph.producer;
    model_->opset = graph.opset;
  }

  // Without its settings and its vocabulary, the engine can use none of a tokenizer's files.
  void add_tokenizer(const fs::path& subfolder) {
    if (!has(subfolder / kTokenizerConfig)) return;
    fs::path vocabulary = "tokenizer.json";
    for (const char* name : {kTokenizerConfig, kTokenizerModule}) {
      if (!has(subfolder / name)) continue;
      const fs::path named = in_context(
          name, [&] { return vocabulary_named_in(MappedFile(folder_ / subfolder / name)); });
      if (!named.empty()) vocabulary = named;
    }
    if (!has(subfolder / vocabulary)) return;
    for (const fs::path& name :
         std::to_array<fs::path>({vocabulary, kTokenizerConfig, kTokenizerModule,
                                  "chat_template.jinja", "chat_template.json"})) {
      if (has(subfolder / name)) add(subfolder / name);
    }
  }

 private:
  bool has(const fs::path& name) const {
    std::error_code absent;
    return exists(folder_ / name, absent);
  }

  void add(const fs::path& name) { mapper_.map({}, name.string(), 0, 0); }

  Model* model_;
  WeightMapper mapper_;
  fs::path folder_;
};

}  // namespace

bool matches(std::span<const std::byte> file) { return is_config(as_text(file)); }

Model read(const MappedFile& file) {
  const Config config = read_config(file);
  Model model{.format = ModelFormat::kGenai, .file = file};
  FolderReader reader(model);
  reader.add_graph(config.graph);
  reader.add_tokenizer(config.tokenizer_folder);
  GraphAllowance allowance;
  add_signature_without_graph(model, {}, allowance);
  return model;
}

Model read_graph(const Model& folder) {
  const MappedFile& file = folder.weight_files.front();
  return in_context(fs::path(file.path()).filename().string(), [&] {
    if (const ModelFormat format = identify_format(file.bytes()); format != ModelFormat::kOnnx)
      throw usage_error("this is {}, and not an ONNX model", traits_of(format).description);
    return onnx::read(file);
  });
}

bool has_tokenizer(const Model& folder) {
  return std::ranges::any_of(folder.weight_files, [](const MappedFile& file) {
    return fs::path(file.path()).filename() == kTokenizerConfig;
  });
}

}  // namespace nnlap::genai
