#include "device/engine/genai/folder.h"

#include <fstream>

#include "core/base/folders.h"
#include "core/model/genai/reader.h"
#include "core/model/onnx/external_data.h"
#include "core/model/weights.h"

namespace nnlap::genai {
namespace {

namespace fs = std::filesystem;

// GenAI takes every path as one within the folder that it is shown.
constexpr const char* kLinkName = "model";
constexpr const char* kWeightsLinkName = "weights";
constexpr const char* kWeightsFolderKey = "session.model_external_initializers_file_folder_path";

// Where the ONNX model's own weights are behind links, as in a download cache.
std::optional<onnx::Relocated> follow_links(const Model& model) {
  if (!has_linked_weights(model)) return std::nullopt;
  const Model graph = read_graph(model);
  if (!has_linked_weights(graph)) return std::nullopt;
  return onnx::with_links_followed(graph, as_text(graph.file.bytes()));
}

}  // namespace

Folder::Folder(const Api& api, const Model& model, Options options)
    : api_(&api),
      path_(fs::absolute(model.file.path()).parent_path()),
      config_(read_config(model.file)),
      options_(std::move(options)) {
  in_context(kConfigName, [&] { add_folder_options(config_.whole, options_); });
}

Handle<OgaModel> Folder::load_model(const Model& model) const {
  TemporaryFolder shown;
  json_fields::Json json = rewritten();
  const auto relocated = follow_links(model);
  if (relocated) {
    create_directory_symlink(relocated->folder, shown.path() / kWeightsLinkName);
    json["model"]["decoder"]["session_options"][kWeightsFolderKey] = kWeightsLinkName;
  }
  const Handle<OgaConfig> config = show(json, shown.path());
  if (relocated) {
    api_->check(api_->OgaConfigAddModelData(config.get(), (kLinkName / config_.graph).c_str(),
                                            relocated->message.data(), relocated->message.size()));
  }
  return api_->make(api_->OgaDestroyModel, api_->OgaCreateModelFromConfig, config.get());
}

Handle<OgaTokenizer> Folder::load_tokenizer() const {
  TemporaryFolder shown;
  const Handle<OgaConfig> config = show(rewritten(), shown.path());
  return api_->make(api_->OgaDestroyTokenizer, api_->OgaCreateTokenizerFromConfig, config.get());
}

json_fields::Json Folder::rewritten() const {
  json_fields::Json model = config_.whole["model"];
  // GenAI gives the scores of the last token that is no padding, and most models pad with their
  // end of text. That end itself only stops GenAI's own sampling, which is not used.
  model["pad_token_id"] = -1;
  model["eos_token_id"] = 0;
  model["tokenizer_dir"] = (kLinkName / config_.tokenizer_folder).string();
  json_fields::Json& decoder = model["decoder"];
  decoder["filename"] = (kLinkName / config_.graph).string();
  decoder["session_options"] = options_.session;
  decoder.erase("run_options");
  return {{"model", model}, {"search", options_.search}};
}

Handle<OgaConfig> Folder::show(const json_fields::Json& config, const fs::path& in) const {
  const fs::path file = in / kConfigName;
  if (!(std::ofstream(file) << json_fields::to_text(config) << std::flush))
    throw errno_error(Fault::kEngine, "cannot write " + file.string());
  create_directory_symlink(path_, in / kLinkName);
  return api_->make(api_->OgaDestroyConfig, api_->OgaCreateConfig, in.c_str());
}

}  // namespace nnlap::genai
