#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"

namespace nnlap::compat {

struct Call {
  std::string tool;
  std::vector<std::string> arguments;
};

// A type of its own, because the tools give a bad flag another exit status than other failures.
class BadFlag : public Error {
 public:
  explicit BadFlag(const Error& error) : Error(error) {}
};

// Nothing if it is unset or empty.
std::optional<std::string> read_variable(const std::string& name);

// A tool's flags. Each is taken out as it is understood, so that none can be ignored.
class Flags {
 public:
  struct Known {
    const char* name;
    char letter = 0;
    bool is_switch = false;  // It may have a value, such as 1 or false.
  };

  struct Spelling {
    std::string_view name;
    std::string_view short_form;  // With its dash. It may have several letters.
    bool is_switch = false;       // It takes no value.
  };

  // As GNU tools write them: `--name value`, `--name=value`, `-n value`.
  static Flags of_gnu_style(std::span<const std::string> arguments, std::span<const Known> known);

  // As Google's do: `--name=value`, and `--name` for true. It expands --flagfile.
  static Flags of_google_style(std::span<const std::string> arguments);

  // As llama.cpp's do: `--name value` and `-short value`.
  static Flags of_llama_style(std::span<const std::string> arguments,
                              std::span<const Spelling> known);

  // Under any of the names. Of several values, all but take_all use the last.
  using Names = std::initializer_list<std::string_view>;
  std::vector<std::string> take_all(Names names);
  std::optional<std::string> take(Names names);
  std::optional<bool> take_switch(std::string_view name);
  std::optional<std::int64_t> take_integer(std::string_view name, std::int64_t least);
  std::optional<double> take_real(std::string_view name, double least);
  std::vector<std::pair<std::string, std::string>> take_starting_with(std::string_view prefix);
  std::vector<std::string> take_words() { return std::exchange(words_, {}); }

  const std::vector<std::string>& flag_files() const { return flag_files_; }

  // For a flag that cannot be honoured, but whose default asks for nothing.
  void allow_only(std::string_view name, Names harmless_values);

  // Refuses, by name, whatever was not taken.
  void finish() const;

 private:
  void add_google_style(std::string_view argument, int depth);

  std::vector<std::pair<std::string, std::string>> flags_;
  std::vector<std::string> words_;
  std::vector<std::string> flag_files_;
};

}  // namespace nnlap::compat
