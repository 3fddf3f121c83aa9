#include "host/completion/completion.h"

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "host/completion/offers.h"

namespace nnlap {
namespace {

constexpr std::string_view kBashFunctions =
#include "host/completion/completion.bash.inc"
    ;
constexpr std::string_view kZshFunctions =
#include "host/completion/completion.zsh.inc"
    ;

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

// As both scripts read it: "named" or "plain", the kind of paths, and then the words.
std::string offer_in_words(const ArgumentOutline& argument) {
  Offer offer = offer_for(argument);
  offer.words.insert(offer.words.begin(),
                     {offer.may_be_named ? "named" : "plain", std::string(offer.paths)});
  return join(offer.words, " ");
}

std::string bash_entry(std::string_view command, std::string_view key, std::string_view value) {
  return fmt::format("  ['{} {}']={}\n", command, key, shell_quoted(value));
}

std::string bash_script(std::span<const CommandOutline> commands) {
  std::string table;
  std::vector<std::string> names;
  for (const CommandOutline& command : commands) {
    if (!command.name.empty()) names.push_back(command.name);
    std::vector<std::string> flags;
    int position = 0;
    for (const ArgumentOutline& argument : command.arguments) {
      flags.insert(flags.end(), argument.flags.begin(), argument.flags.end());
      if (argument.placeholder.empty() || argument.value_is_optional) continue;
      const std::string offer = offer_in_words(argument);
      for (const std::string& flag : argument.flags) table += bash_entry(command.name, flag, offer);
      if (argument.flags.empty())
        table +=
            bash_entry(command.name, argument.repeats ? "rest" : std::to_string(++position), offer);
    }
    table += bash_entry(command.name, "flags", "plain none " + join(flags, " "));
  }
  table += bash_entry("", "1", "plain none " + join(names, " "));
  return fmt::format("declare -gA _nnlap_offers=(\n{})\n\n{}", table, kBashFunctions);
}

// In the notation of zsh's _arguments: one for each flag.
std::vector<std::string> zsh_specs(const ArgumentOutline& argument) {
  const std::string value =
      argument.placeholder.empty()
          ? ""
          : fmt::format(":{}:_nnlap_offer {}", with_backslashes(argument.placeholder, ":"),
                        with_backslashes(offer_in_words(argument), ":"));
  if (argument.flags.empty()) return {(argument.repeats ? "*" : "") + value};
  const std::string times = argument.repeats ? "*" : fmt::format("({})", join(argument.flags, " "));
  std::vector<std::string> specs;
  for (const std::string& flag : argument.flags) {
    std::string_view joint = flag.starts_with("--") ? "=" : "+";
    if (argument.value_is_optional) joint = "=-";
    specs.push_back(fmt::format("{}{}{}[{}]{}{}", times, flag, value.empty() ? "" : joint,
                                with_backslashes(argument.help, "[]"),
                                argument.value_is_optional ? ":" : "", value));
  }
  return specs;
}

std::string zsh_script(std::span<const CommandOutline> commands) {
  std::string names;
  std::string cases;
  for (const CommandOutline& command : commands) {
    if (!command.name.empty())
      names += fmt::format("    {}\n", shell_quoted(command.name + ":" + command.help));
    cases += fmt::format("  '{}') specs=(\n", command.name);
    for (const ArgumentOutline& argument : command.arguments) {
      for (const std::string& spec : zsh_specs(argument))
        cases += fmt::format("    {}\n", shell_quoted(spec));
    }
    cases += "  ) ;;\n";
  }
  return fmt::format(
      "#compdef nnlap\n\n_nnlap_set_names() {{\n  names=(\n{}  )\n}}\n\n"
      "_nnlap_set_specs() {{\n  case $1 in\n{}  esac\n}}\n\n{}",
      names, cases, kZshFunctions);
}

}  // namespace

std::string completion_script(std::string_view shell, std::span<const CommandOutline> commands) {
  if (shell == "bash") return bash_script(commands);
  if (shell == "zsh") return zsh_script(commands);
  throw usage_error("'{}' is neither bash nor zsh", shell);
}

}  // namespace nnlap
