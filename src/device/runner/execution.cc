#include "device/runner/execution.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "core/base/process.h"
#include "core/protocol/frame.h"

namespace nnlap {
namespace {

void enter_folder(const protocol::Execute& request, const std::filesystem::path& folder) {
  create_directories(folder);
  for (const auto& [name, target] : request.links) {
    create_directories((folder / name).parent_path());
    copy_file(target, folder / name);  // The program may write to it.
  }
  current_path(folder);
  setenv("NNLAP_LOCK", (folder / "nnlap.lock").c_str(), 1);  // The program may be an nnlap.
  for (const auto& [name, value] : request.environment) setenv(name.c_str(), value.c_str(), 1);
  const char* const others = std::getenv("LD_LIBRARY_PATH");
  setenv("LD_LIBRARY_PATH",
         (folder.string() + (others != nullptr ? std::string(":") + others : "")).c_str(), 1);
}

}  // namespace

protocol::Exited execute(const protocol::Execute& request, const std::filesystem::path& folder,
                         int hang_up, int output) {
  constexpr int kMillisecondsBetweenLooks = 200;
  enter_folder(request, folder);
  auto [out, their_out] = make_pipe();
  auto [errors, their_errors] = make_pipe();
  const FileDescriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  ChildProcess program =
      ChildProcess::spawn(request.command, nothing.get(), their_out.get(), their_errors.get());
  their_out = FileDescriptor();
  their_errors = FileDescriptor();

  std::array<pollfd, 3> waits{
      {{out.get(), POLLIN, 0}, {errors.get(), POLLIN, 0}, {hang_up, POLLIN, 0}}};
  std::string text(1U << 16U, '\0');
  // Something that it left behind may hold its pipes open, so their end is not waited for.
  for (bool ended = false, quiet = false; !(ended && quiet);) {
    ended = program.has_ended();
    quiet = poll(waits.data(), waits.size(), ended ? 0 : kMillisecondsBetweenLooks) == 0;
    if (waits[2].revents != 0) throw engine_error("nnlap has gone");
    for (pollfd& stream : std::span(waits).first(2)) {
      if (stream.revents == 0) continue;
      const ssize_t count = read(stream.fd, text.data(), text.size());
      if (count <= 0) {
        stream.fd = -1;
      } else if (!protocol::write_frame(
                     output,
                     {protocol::kSupervisor, encode(protocol::Printed{stream.fd == errors.get(),
                                                                      text.substr(0, count)})})) {
        throw engine_error("nnlap has gone");
      }
    }
  }
  const ExitStatus status = program.kill();
  return {status.code, status.signal, folder};
}

}  // namespace nnlap
