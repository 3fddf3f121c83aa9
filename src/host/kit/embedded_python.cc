#include "host/kit/embedded_python.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "core/base/error.h"
#include "core/base/interrupt.h"

namespace nnlap {

namespace fs = std::filesystem;

PythonChild::PythonChild(fs::path python, std::span<const EmbeddedFile> program,
                         const fs::path& folder, const std::vector<std::string>& arguments,
                         const std::map<std::string, std::string>& variables)
    : python_(std::move(python)) {
  for (const auto& [name, text] : program) {
    const fs::path path = folder / name;
    create_directories(path.parent_path());
    if (!(std::ofstream(path) << text << std::flush))
      throw errno_error(Fault::kEngine, "cannot write " + path.string());
  }
  std::vector<std::string> command{python_, "-I", "-B", absolute(folder)};
  command.insert(command.end(), arguments.begin(), arguments.end());
  auto [ours, theirs] = make_socket_pair();
  process_.emplace(
      ChildProcess::spawn(command, theirs.get(), theirs.get(), theirs.get(), variables));
  socket_ = std::move(ours);
}

void PythonChild::write_line(std::string_view line) {
  const std::string text = std::string(line) + "\n";
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t count = send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
  }
}

void PythonChild::end_input() { shutdown(socket_.get(), SHUT_WR); }

std::optional<std::string> PythonChild::read_line(std::optional<Nanoseconds> deadline) {
  std::array<char, 4096> chunk{};
  std::size_t end = unread_.find('\n');
  while (end == std::string::npos) {
    const auto patience = deadline ? std::optional(*deadline - now()) : std::nullopt;
    if (patience.value_or(1) <= 0) return std::nullopt;
    if (!wait_until_readable(socket_.get(), patience)) continue;
    const ssize_t count = read(socket_.get(), chunk.data(), chunk.size());
    if (count <= 0) return std::nullopt;
    const std::size_t searched = unread_.size();
    unread_.append(chunk.data(), static_cast<std::size_t>(count));
    end = unread_.find('\n', searched);
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

}  // namespace nnlap
