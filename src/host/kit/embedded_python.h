#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/clock.h"
#include "core/base/process.h"

// Runs the Python programs that nnlap carries as text. CMake's nnlap_embed_package lists their
// files.
namespace nnlap {

struct EmbeddedFile {
  std::string_view name;  // Relative to the program's folder, which needs a __main__.py.
  std::string_view text;
};

// A running program, which is killed with this object. It is isolated: no module of the working
// folder, and no PYTHON variable, can change what it imports.
class PythonChild {
 public:
  // Writes `program` into `folder` first. `variables` are added to the environment.
  PythonChild(std::filesystem::path python, std::span<const EmbeddedFile> program,
              const std::filesystem::path& folder, const std::vector<std::string>& arguments,
              const std::map<std::string, std::string>& variables = {});

  const std::filesystem::path& python() const { return python_; }
  bool has_ended() const { return process_->has_ended(); }

  // If the program has ended, the line is lost, and read_line tells.
  void write_line(std::string_view line);
  void end_input();

  // From its stdout or stderr. Nothing once both are closed, or at `deadline`. Throws Interrupted.
  std::optional<std::string> read_line(std::optional<Nanoseconds> deadline = std::nullopt);

  ExitStatus wait() { return process_->wait(); }

 private:
  std::filesystem::path python_;
  FileDescriptor socket_;
  std::optional<ChildProcess> process_;
  std::string unread_;
};

}  // namespace nnlap
