#include "host/suite/sources.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/mapped_file.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "core/model/format.h"
#include "core/model/genai/reader.h"
#include "host/tensor_files/natural_order.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

bool is_model_folder(const fs::path& path) {
  return exists(path / "metadata/MANIFEST") || exists(path / genai::kConfigName);
}

// Many an .xml file is no model, so that one is told by its contents.
bool is_model_file(const fs::path& path) {
  const FormatTraits* const named = format_with_extension(extension_of(path));
  if (named == nullptr || named->format != ModelFormat::kOpenvinoIr) return named != nullptr;
  return is_regular_file(path) &&
         in_context(path.string(), [&] { return named->matches(MappedFile(path).bytes()); });
}

void add_models_under(const fs::path& folder, std::vector<fs::path>& models) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with('.')) continue;
    if (entry.is_directory() ? is_model_folder(entry) : is_model_file(entry)) {
      models.push_back(entry);
    } else if (entry.is_directory() && !entry.is_symlink()) {
      add_models_under(entry, models);
    }
  }
}

}  // namespace

std::vector<std::string> find_models(const std::string& entry) {
  const fs::path path = entry;
  std::vector<fs::path> models;
  if (is_directory(path) && !is_model_folder(path)) {
    add_models_under(path, models);
  } else if (exists(path)) {
    models = {path};
  } else {
    // A pattern cannot match "..", so its plain start is taken as it is.
    const std::size_t plain = entry.rfind('/', entry.find_first_of("*?[")) + 1;
    models = find_matches(plain == 0 ? "." : entry.substr(0, plain), entry.substr(plain));
  }
  if (models.empty()) throw usage_error("there is no model at '{}'", entry);
  std::vector<std::string> names;
  for (const fs::path& model : models) names.push_back(model.lexically_normal());
  std::ranges::sort(names, naturally_before);
  return names;
}

}  // namespace nnlap
