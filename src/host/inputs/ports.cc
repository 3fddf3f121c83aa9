#include "host/inputs/ports.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap {

PortSelector PortSelector::of_key(std::string_view key) {
  return {std::string(key), parse_unsigned(key)};
}

std::string PortSelector::text() const {
  return name.empty() && index ? std::to_string(*index) : name;
}

std::string_view Ports::noun() const { return side == Side::kInput ? "input" : "output"; }

std::optional<std::size_t> Ports::find(const PortSelector& selector) const {
  const auto& [name, index] = selector;
  for (const auto field : {&TensorSpec::name, &TensorSpec::alias}) {
    if (!name.empty() && std::ranges::count(specs, name, field) == 1)
      return std::ranges::find(specs, name, field) - specs.begin();
  }
  return index && *index < size() ? index : std::nullopt;
}

std::size_t Ports::require(const PortSelector& selector) const {
  if (const auto index = find(selector)) return *index;
  throw_missing(selector);
}

std::optional<std::size_t> Ports::find(std::string_view key) const {
  return find(PortSelector::of_key(key));
}

std::size_t Ports::require(std::string_view key) const {
  return require(PortSelector::of_key(key));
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
    if (!spec.alias.empty() && spec.alias != spec.name)
      names.back() += fmt::format(" or '{}'", spec.alias);
  }
  if (size() > kMostListed) names.emplace_back("and more that `nnlap inspect` shows");
  return fmt::format("its {}s are {}", noun(), join(names));
}

void Ports::throw_missing(const PortSelector& selector) const {
  throw usage_error("the model has no {} '{}'", noun(), selector.text()).with_hint(listing());
}

}  // namespace nnlap
