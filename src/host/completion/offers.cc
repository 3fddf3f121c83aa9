#include "host/completion/offers.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/text.h"

namespace nnlap {
namespace {

std::vector<std::string> engine_names(bool with_variants) {
  static const nlohmann::json manifest = nlohmann::json::parse(
#include "manifest.json.inc"
  );
  std::vector<std::string> names;
  for (const nlohmann::json& engine : manifest) {
    const std::string name = engine.at("name");
    names.push_back(name);
    if (!with_variants) continue;
    for (const char* key : {"variants", "accelerators"}) {
      for (const nlohmann::json& variant : engine.at(key))
        names.push_back(name + ":" + variant.get<std::string>());
    }
  }
  return names;
}

// A placeholder is in capitals, so a word without any is meant as it stands.
bool stands_for_itself(std::string_view word) {
  return word == lowercase(word) && word != uppercase(word);
}

void add_alternative(Offer& offer, std::string_view word) {
  if (is_among(word, "FILE PATH MODEL SUITE OLD NEW RESULT ENGINE")) offer.paths = "files";
  if (word == "FOLDER") offer.paths = "folders";
  if (word == "VALUE") offer.paths = "tensors";
  if (word == "SPEC" || word == "ENGINE") offer.words = engine_names(word == "SPEC");
  if (word == "DEVICE") offer.words = {"local", "adb", "ssh:", "cmd:"};
  if (stands_for_itself(word)) offer.words.emplace_back(word);
}

}  // namespace

Offer offer_for(const ArgumentOutline& argument) {
  std::string_view value = argument.placeholder;
  if (value.ends_with("KEY=VALUE")) return {};
  // A positional argument has no placeholder but its name, so its help lists any choices.
  if (const auto help = tokens(argument.help);
      argument.flags.empty() && help.size() == 3 && help[1] == "or" && !help[0].starts_with('.'))
    return {.words = {std::string(help[0]), std::string(help[2])}};

  Offer offer{.may_be_named = contains(value, "=")};
  if (offer.may_be_named) value.remove_prefix(value.rfind('=') + 1);
  for (const std::string_view word : tokens(value, "|]")) add_alternative(offer, word);
  return offer;
}

}  // namespace nnlap
