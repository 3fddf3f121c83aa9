#include "host/cli/anchoring.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "core/base/text.h"
#include "host/accuracy/score_command.h"
#include "host/transport/device.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

struct NamedPath {
  std::size_t start;
  std::string path;
  bool is_command;
};

// From the last to the first, so that one can be changed without moving the next.
std::vector<NamedPath> paths_in(const std::string& argument) {
  std::vector<NamedPath> paths;
  for (const std::string_view mark : {"@", "--plan=", "--read-exec-time=", "--labels=", "lib=",
                                      "ops=", "plugin=", "delegate_path=", "_dir=", "cmd:"}) {
    for (std::size_t at = 0; (at = argument.find(mark, at)) != std::string::npos;) {
      const std::string rest = argument.substr(at += mark.size());
      const bool is_command = mark == "cmd:";
      const bool takes_the_rest = mark == "@" || mark.starts_with('-');
      const std::string path =
          takes_the_rest ? rest : rest.substr(0, rest.find(is_command ? ' ' : ','));
      if (!is_command || contains(path, "/")) paths.push_back({at, path, is_command});
    }
  }
  std::ranges::sort(paths, std::greater(), &NamedPath::start);
  return paths;
}

}  // namespace

std::string anchored(std::string argument) {
  const std::string here = fs::current_path();
  if (argument == "--labels=folders") return argument;
  if (constexpr std::string_view kScore = "--score="; argument.starts_with(kScore))
    return std::string(kScore) +
           accuracy::ScoreCommand{here, argument.substr(kScore.size())}.text();
  for (const auto& [start, path, is_command] : paths_in(argument)) {
    std::error_code absent;
    if (fs::path(path).is_relative() && fs::exists(path, absent))
      argument.insert(start, (is_command ? shell_quoted(here) : here) + "/");
  }
  return argument;
}

}  // namespace nnlap
