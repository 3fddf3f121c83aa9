#include "host/inputs/sample_names.h"

#include <algorithm>
#include <cctype>

namespace nnlap {

SampleNames::SampleNames(const std::vector<std::string>& names) {
  for (std::size_t sample = 0; sample < names.size(); ++sample) {
    names_.add(names[sample], sample);
    stems_.add(without_extension(names[sample]), sample);
  }
}

std::optional<SampleNames::Match> SampleNames::find(std::string_view written) const {
  std::string name(written);
  std::ranges::replace(name, '\\', '/');
  while (name.starts_with("./")) name.erase(0, 2);
  if (const auto sample = names_.find(name)) return Match{*sample, true};
  for (const std::string_view stem : {std::string_view(name), without_extension(name)}) {
    if (const auto sample = stems_.find(stem)) return Match{*sample, false};
  }
  return std::nullopt;
}

void SampleNames::Index::add(std::string_view name, std::size_t sample) {
  for (auto* map = &whole;; map = &endings) {
    if (const auto [entry, is_new] = map->emplace(name, sample); !is_new) entry->second = kSeveral;
    const std::size_t slash = name.find('/');
    if (slash == std::string_view::npos) return;
    name.remove_prefix(slash + 1);
  }
}

std::optional<std::size_t> SampleNames::Index::find(std::string_view name) const {
  constexpr std::size_t kLongestPath = 4096;
  if (name.size() > kLongestPath) return std::nullopt;
  for (std::string_view rest = name;; rest.remove_prefix(rest.find('/') + 1)) {
    if (const auto entry = whole.find(rest); entry != whole.end()) return entry->second;
    if (rest.find('/') == std::string_view::npos) break;
  }
  const auto entry = endings.find(name);
  return entry != endings.end() ? std::optional(entry->second) : std::nullopt;
}

std::string_view without_extension(std::string_view name) {
  constexpr std::size_t kLongestExtension = 4;
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return name;
  const std::string_view extension = name.substr(dot + 1);
  const bool is_extension =
      !extension.empty() && extension.size() <= kLongestExtension &&
      std::isalpha(static_cast<unsigned char>(extension.front())) != 0 &&
      std::ranges::all_of(extension, [](unsigned char c) { return std::isalnum(c) != 0; });
  return is_extension ? name.substr(0, dot) : name;
}

}  // namespace nnlap
