#include "host/suite/sources.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "core/model/format.h"
#include "host/transport/device.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

bool is_package(const fs::path& path) { return exists(path / "metadata/MANIFEST"); }

void add_models_under(const fs::path& folder, std::vector<fs::path>& models) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with('.')) continue;
    if (entry.is_directory() ? is_package(entry)
                             : format_with_extension(extension_of(entry)) != nullptr) {
      models.push_back(entry);
    } else if (entry.is_directory() && !entry.is_symlink()) {
      add_models_under(entry, models);
    }
  }
}

struct NamedPath {
  std::size_t start;
  std::string path;
  bool is_command;
};

// From the last to the first, so that one can be changed without moving the next.
std::vector<NamedPath> paths_in(const std::string& argument) {
  std::vector<NamedPath> paths;
  for (const std::string_view mark :
       {"@", "--plan=", "--read-exec-time=", "lib=", "plugin=", "_dir=", "cmd:"}) {
    for (std::size_t at = 0; (at = argument.find(mark, at)) != std::string::npos;) {
      const std::string rest = argument.substr(at += mark.size());
      const bool is_command = mark == "cmd:";
      const bool takes_the_rest = mark == "@" || mark.starts_with('-');
      const std::string path =
          takes_the_rest ? rest : rest.substr(0, rest.find(is_command ? ' ' : ','));
      if (!is_command || contains(path, "/")) paths.push_back({at, path, is_command});
    }
  }
  std::ranges::sort(paths, std::greater(), &NamedPath::start);
  return paths;
}

}  // namespace

std::vector<std::string> find_models(const std::string& entry) {
  const fs::path path = entry;
  std::vector<fs::path> models;
  if (is_directory(path) && !is_package(path)) {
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

std::string anchored(std::string argument) {
  const std::string here = fs::current_path();
  for (const auto& [start, path, is_command] : paths_in(argument)) {
    std::error_code absent;
    if (fs::path(path).is_relative() && fs::exists(path, absent))
      argument.insert(start, (is_command ? shell_quoted(here) : here) + "/");
  }
  return argument;
}

}  // namespace nnlap
