#include "host/compat/flags.h"

#include <getopt.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "core/base/file.h"
#include "core/base/text.h"

namespace nnlap::compat {
namespace {

constexpr int kMostFlagFileDepth = 8;
constexpr int kFirstLongCode = 256;

std::optional<bool> parse_truth(std::string_view text) {
  const std::string word = lowercase(text);
  if (word == "1" || word == "true" || word == "on" || word == "yes") return true;
  if (word == "0" || word == "false" || word == "off" || word == "no") return false;
  return std::nullopt;
}

// After the program's name. getopt would take the rest of -mp for the value of -m.
std::vector<std::string> unbundled(std::span<const std::string> arguments,
                                   std::span<const Flags::Known> known) {
  std::vector<std::string> words{""};
  for (std::string word : arguments) {
    const auto is_switch = [&](char letter) {
      return std::ranges::any_of(
          known, [&](const Flags::Known& flag) { return flag.letter == letter && flag.is_switch; });
    };
    for (; word.size() > 2 && word[0] == '-' && is_switch(word[1]) && !parse_truth(word.substr(2));
         word.erase(1, 1))
      words.push_back(word.substr(0, 2));
    words.push_back(word);
  }
  return words;
}

// Of what getopt has just turned down.
BadFlag refusal_of(int code, const std::string& word) {
  if (code == ':') return BadFlag(usage_error("{} needs a value", word));
  return BadFlag(usage_error("{} is not a flag of this tool",
                             optopt != 0 ? fmt::format("-{:c}", optopt) : word));
}

BadFlag refusal_by_name(std::string_view flag) {
  return BadFlag(usage_error("nnlap cannot honour {}", flag)
                     .with_hint("docs/drop-in.md lists the flags that it takes"));
}

}  // namespace

std::optional<std::string> read_variable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  const std::string text(trim(value != nullptr ? value : ""));
  return text.empty() ? std::nullopt : std::optional(text);
}

Flags Flags::of_gnu_style(std::span<const std::string> arguments, std::span<const Known> known) {
  std::string letters = "-:";
  std::vector<option> options;
  for (const auto& [name, letter, is_switch] : known) {
    const int code = letter != 0 ? letter : kFirstLongCode + static_cast<int>(options.size());
    options.push_back({name, is_switch ? optional_argument : required_argument, nullptr, code});
    if (letter != 0) letters.append(1, letter).append(is_switch ? "::" : ":");
  }
  options.emplace_back();

  std::vector<std::string> words = unbundled(arguments, known);
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  const int count = static_cast<int>(pointers.size());

  Flags flags;
  for (int code = 0; (code = getopt_long(count, pointers.data(), letters.c_str(), options.data(),
                                         nullptr)) != -1;) {
    if (code == 1) {
      flags.words_.emplace_back(optarg);
      continue;
    }
    if (code == ':' || code == '?') throw refusal_of(code, pointers[optind - 1]);
    std::string value = optarg != nullptr ? optarg : "1";
    if (optarg == nullptr && optind < count && parse_truth(pointers[optind]))
      value = pointers[optind++];
    flags.flags_.emplace_back(std::ranges::find(options, code, &option::val)->name, value);
  }
  flags.words_.insert(flags.words_.end(), pointers.begin() + optind, pointers.end());
  return flags;
}

Flags Flags::of_google_style(std::span<const std::string> arguments) {
  Flags flags;
  for (const std::string& argument : arguments) flags.add_google_style(argument, 0);
  return flags;
}

Flags Flags::of_llama_style(std::span<const std::string> arguments,
                            std::span<const Spelling> known) {
  Flags flags;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (!word->starts_with('-')) throw BadFlag(usage_error("'{}' is not expected here", *word));
    std::string name = word->starts_with("--") ? word->substr(2) : "";
    std::ranges::replace(name, '_', '-');
    const auto found = std::ranges::find_if(known, [&](const Spelling& spelling) {
      return spelling.name == name || spelling.short_form == *word;
    });
    if (found == known.end()) throw refusal_by_name(*word);
    if (!found->is_switch && std::next(word) == arguments.end())
      throw BadFlag(usage_error("{} needs a value", *word));
    flags.flags_.emplace_back(found->name, found->is_switch ? "1" : *++word);
  }
  return flags;
}

void Flags::add_google_style(std::string_view argument, int depth) {
  if (!argument.starts_with("--")) {
    words_.emplace_back(argument);
    return;
  }
  const std::size_t equals = std::min(argument.find('='), argument.size());
  const std::string name(trim(argument.substr(2, equals - 2)));
  std::string_view value = equals == argument.size() ? "true" : trim(argument.substr(equals + 1));
  if (value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\''))
    value = value.substr(1, value.size() - 2);
  if (name != "flagfile") {
    flags_.emplace_back(name, value);
    return;
  }
  if (depth == kMostFlagFileDepth)
    throw BadFlag(usage_error("the flag file {} includes itself", value));
  flag_files_.emplace_back(value);
  const std::string text = in_context(value, [&] { return read_text(value); });
  for (const std::string_view line : tokens(text, "\r\n")) {
    const std::string_view flag = trim(line);
    if (!flag.empty() && !flag.starts_with('#') && !flag.starts_with("//"))
      add_google_style(flag, depth + 1);
  }
}

std::vector<std::string> Flags::take_all(Names names) {
  std::vector<std::string> values;
  const auto is_named = [&](const auto& flag) {
    return std::ranges::count(names, flag.first) != 0;
  };
  for (const auto& flag : flags_) {
    if (is_named(flag)) values.push_back(flag.second);
  }
  std::erase_if(flags_, is_named);
  return values;
}

std::optional<std::string> Flags::take(Names names) {
  const std::vector<std::string> values = take_all(names);
  return values.empty() || values.back().empty() ? std::nullopt : std::optional(values.back());
}

std::optional<bool> Flags::take_switch(std::string_view name) {
  const auto text = take({name});
  if (text && !parse_truth(*text))
    throw BadFlag(usage_error("--{} must be true or false, not '{}'", name, *text));
  return text ? parse_truth(*text) : std::nullopt;
}

std::optional<std::int64_t> Flags::take_integer(std::string_view name, std::int64_t least) {
  constexpr std::int64_t kMost = 1'000'000'000;
  const auto text = take({name});
  if (!text) return std::nullopt;
  const auto number = parse_integer(*text);
  if (!number || *number < least || *number > kMost)
    throw BadFlag(usage_error("--{} must be a whole number from {} to {}, not '{}'", name, least,
                              kMost, *text));
  return number;
}

std::optional<double> Flags::take_real(std::string_view name, double least) {
  constexpr double kMost = 1e9;
  const auto text = take({name});
  if (!text) return std::nullopt;
  const auto number = parse_real(*text);
  if (!number || std::isnan(*number) || *number < least || *number > kMost)
    throw BadFlag(usage_error("--{} must be a number from {:g} to {:g}, not '{}'", name, least,
                              kMost, *text));
  return number;
}

std::vector<std::pair<std::string, std::string>> Flags::take_starting_with(
    std::string_view prefix) {
  const auto rest = std::ranges::stable_partition(
      flags_, [&](const auto& flag) { return !flag.first.starts_with(prefix); });
  std::vector<std::pair<std::string, std::string>> taken(rest.begin(), rest.end());
  flags_.erase(rest.begin(), rest.end());
  return taken;
}

void Flags::allow_only(std::string_view name, Names harmless_values) {
  const auto value = take({name});
  if (value && std::ranges::count(harmless_values, lowercase(*value)) == 0)
    flags_.emplace_back(name, *value);
}

void Flags::finish() const {
  if (!flags_.empty()) throw refusal_by_name("--" + flags_.front().first);
  if (!words_.empty()) throw BadFlag(usage_error("'{}' is not expected here", words_.front()));
}

}  // namespace nnlap::compat
