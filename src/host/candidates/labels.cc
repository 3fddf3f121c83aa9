#include "host/candidates/labels.h"

#include <filesystem>
#include <set>

namespace nnlap {

void tell_apart(std::span<Description* const> candidates) {
  std::set<std::string> paths;
  std::set<std::string> files;
  std::set<std::string> backends;
  const auto file_of = [](const Description& description) {
    return std::filesystem::path(description.model.path).filename().string();
  };
  for (const Description* each : candidates) {
    paths.insert(each->model.path);
    files.insert(file_of(*each));
    backends.insert(each->label);
  }
  const bool files_suffice = files.size() == paths.size() && !files.contains("");
  std::map<std::string, int> uses;
  for (Description* each : candidates) {
    std::string& label = each->label;
    const std::string model = files_suffice ? file_of(*each) : each->model.path;
    if (paths.size() > 1)
      label = backends.size() > 1 ? fmt::format("{} on {}", model, label) : model;
    if (const int use = ++uses[label]; use > 1) label += fmt::format(" ({})", use);
  }
}

}  // namespace nnlap
