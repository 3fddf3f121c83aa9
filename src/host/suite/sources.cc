#include "host/suite/sources.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <set>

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
  return exists(path / "metadata/MANIFEST") || is_genai_folder(path);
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

// Of NAME-00002-of-00003.gguf, that is NAME-00001-of-00003.gguf. Any other file is its own.
std::string first_part_of(std::string name) {
  constexpr std::string_view kFirst = "-00001";
  constexpr std::size_t kSuffixSize = std::string_view("-00001-of-00003.gguf").size();
  if (fnmatch("*-[0-9][0-9][0-9][0-9][0-9]-of-?????.gguf", name.c_str(), 0) == 0)
    name.replace(name.size() - kSuffixSize, kFirst.size(), kFirst);
  return name;
}

// A split model's first part stands for the others.
std::vector<SuiteModel> in_order(std::span<const fs::path> paths, Mention mention) {
  std::set<std::string> names;
  for (const fs::path& path : paths) names.insert(path.lexically_normal());
  std::vector<SuiteModel> models;
  for (const std::string& name : names) {
    if (const std::string first = first_part_of(name); first == name || !names.contains(first))
      models.push_back({name, mention});
  }
  std::ranges::sort(models, naturally_before, &SuiteModel::path);
  return models;
}

}  // namespace

std::vector<SuiteModel> find_models(const std::string& entry) {
  const fs::path path = entry;
  std::vector<fs::path> models;
  Mention mention = Mention::kSearched;
  if (is_directory(path) && !is_model_folder(path)) {
    add_models_under(path, models);
  } else if (exists(path)) {
    models = {path};
    // A GenAI folder is also a folder to search.
    if (!is_genai_folder(entry)) mention = Mention::kNamed;
  } else {
    // A pattern cannot match "..", so its plain start is taken as it is.
    const std::size_t plain = entry.rfind('/', entry.find_first_of("*?[")) + 1;
    models = find_matches(plain == 0 ? "." : entry.substr(0, plain), entry.substr(plain));
    mention = Mention::kMatched;
  }
  if (models.empty()) throw usage_error("there is no model at '{}'", entry);
  return in_order(models, mention);
}

bool is_genai_folder(const std::string& path) {
  std::error_code absent;
  return is_regular_file(fs::path(path) / genai::kConfigName, absent);
}

std::vector<SuiteModel> find_models_within(const std::string& folder) {
  std::vector<fs::path> models;
  add_models_under(folder, models);
  return in_order(models, Mention::kSearched);
}

}  // namespace nnlap
