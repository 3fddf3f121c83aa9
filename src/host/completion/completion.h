#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// The completion module writes a shell's completion script from the commands as their help shows
// them. What a value may be is told from its placeholder, so a new option needs nothing here.
namespace nnlap {

// An option, or an argument that goes by its position.
struct ArgumentOutline {
  std::vector<std::string> flags;  // As in -b and --backend; none for a positional argument.
  std::string placeholder;         // Empty if it takes no value.
  std::string help;
  bool repeats = false;
  bool value_is_optional = false;
};

struct CommandOutline {
  std::string name;  // Empty for nnlap itself.
  std::string help;
  std::vector<ArgumentOutline> arguments;
};

// `shell` is bash or zsh. Any other is refused.
std::string completion_script(std::string_view shell, std::span<const CommandOutline> commands);

}  // namespace nnlap
