#include "host/inputs/ports.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap {

std::string_view Ports::noun() const { return side == Side::kInput ? "input" : "output"; }

std::optional<std::size_t> Ports::find(std::string_view key) const {
  if (!key.empty() && std::ranges::count(specs, key, &TensorSpec::name) == 1) {
    return std::ranges::find(specs, key, &TensorSpec::name) - specs.begin();
  }
  const auto index = parse_unsigned(key);
  return index && *index < size() ? index : std::nullopt;
}

std::size_t Ports::require(std::string_view key) const {
  if (const auto index = find(key)) return *index;
  throw usage_error("the model has no {} '{}'", noun(), key).with_hint(listing());
}

std::string Ports::label(std::size_t index) const {
  const std::string& name = specs[index].name;
  return name.empty() ? fmt::format("{} {}", noun(), index) : fmt::format("{} '{}'", noun(), name);
}

std::string Ports::listing() const {
  constexpr std::size_t kMostListed = 12;
  if (specs.empty()) return fmt::format("it has no {}s", noun());
  std::vector<std::string> names;
  for (const TensorSpec& spec : specs.first(std::min(size(), kMostListed))) {
    names.push_back(fmt::format("{} '{}'", names.size(), spec.name));
  }
  if (size() > kMostListed) names.emplace_back("and more that `nnlap inspect` shows");
  return fmt::format("its {}s are {}", noun(), join(names));
}

Ports::Addressed Ports::address(std::string_view argument) const {
  for (std::size_t at = argument.find('='); at != std::string_view::npos;
       at = argument.find('=', at + 1)) {
    const std::string_view name = trim(argument.substr(0, at));
    if (const auto port = find(name)) return {port, trim(argument.substr(at + 1)), name};
  }
  return {std::nullopt, trim(argument), {}};
}

}  // namespace nnlap
