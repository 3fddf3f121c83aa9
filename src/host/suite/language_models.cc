#include "host/suite/language_models.h"

#include <filesystem>

#include "core/base/file.h"
#include "core/model/decoder_facts.h"
#include "core/model/genai/config.h"
#include "core/model/genai/reader.h"
#include "host/suite/sources.h"

namespace nnlap {

const FormatTraits* generating_format_of(const std::string& model,
                                         const std::optional<Workload>& workload) {
  const FormatTraits* format = nullptr;
  if (workload) {
    format = &traits_of(workload->parts.front().model.format);
  } else if (is_genai_folder(model) ||
             std::filesystem::path(model).filename() == genai::kConfigName) {
    format = &traits_of(ModelFormat::kGenai);
  } else if (const std::string extension = extension_of(model); !extension.empty()) {
    format = format_with_extension(extension);
  }
  return format != nullptr && format->only_generates ? format : nullptr;
}

std::string why_no_decoder(const std::string& model, const std::optional<Workload>& workload) {
  const std::filesystem::path config = std::filesystem::path(model) / genai::kConfigName;
  try {
    if (workload) {
      describe_decoder(workload->parts.front().model);
    } else if (is_genai_folder(model) && genai::is_of_another_kind(config)) {
      genai::read_config(MappedFile(config));
    }
    return "";
  } catch (const Error& error) {
    return error.message();
  }
}

}  // namespace nnlap
