#include "host/cli/outline.h"

#include "core/base/text.h"
#include "host/compat/tools.h"

namespace nnlap {
namespace {

ArgumentOutline outline_argument(const CLI::Option& option) {
  ArgumentOutline argument{.help = option.get_description()};
  if (option.get_positional()) {
    argument.placeholder = option.get_name(true);
    argument.repeats = option.get_expected_max() > 1;
    return argument;
  }
  for (const std::string& name : option.get_snames()) argument.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) argument.flags.push_back("--" + name);
  argument.repeats = option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll;
  if (option.get_expected_max() == 0) return argument;
  argument.placeholder = option.get_type_name();
  argument.value_is_optional = option.get_expected_min() == 0;
  return argument;
}

CommandOutline outline_command(const CLI::App& command, const std::string& name) {
  CommandOutline outline{name, command.get_description()};
  for (const CLI::Option* option : command.get_options())
    outline.arguments.push_back(outline_argument(*option));
  // The parser never sees a tool's name, or what follows it.
  if (name == "compat") {
    outline.arguments.push_back({.placeholder = join(compat::tool_names(), "|")});
    outline.arguments.push_back({.placeholder = "FILE", .repeats = true});
  }
  return outline;
}

}  // namespace

std::vector<CommandOutline> outline_of(const CLI::App& app) {
  std::vector<CommandOutline> commands{outline_command(app, "")};
  for (const CLI::App* command : app.get_subcommands({}))
    commands.push_back(outline_command(*command, command->get_name()));
  return commands;
}

}  // namespace nnlap
