#pragma once

#include <filesystem>

#include "core/model/genai/config.h"
#include "core/model/model.h"
#include "device/engine/genai/api.h"
#include "device/engine/genai/options.h"

namespace nnlap::genai {

// A model's folder as GenAI is given it. GenAI reads only a file named genai_config.json, which a
// device does not have, and no later call takes an option out of it. So it is shown a temporary
// folder, with a configuration of nnlap's making and a link to the model's folder.
class Folder {
 public:
  Folder(const Api& api, const Model& model, Options options);

  const Config& config() const { return config_; }
  const Options& options() const { return options_; }  // With the folder's own.

  Handle<OgaModel> load_model(const Model& model) const;
  Handle<OgaTokenizer> load_tokenizer() const;

 private:
  json_fields::Json rewritten() const;
  Handle<OgaConfig> show(const json_fields::Json& config, const std::filesystem::path& in) const;

  const Api* api_;
  std::filesystem::path path_;
  Config config_;
  Options options_;
};

}  // namespace nnlap::genai
