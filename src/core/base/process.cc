#include "core/base/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"

namespace nnlap {

std::string ExitStatus::describe() const {
  if (signal == 0) return fmt::format("exited with status {}", code);
  static const std::map<int, std::string_view> kNames{
      {SIGHUP, "HUP"},   {SIGINT, "INT"},   {SIGQUIT, "QUIT"}, {SIGILL, "ILL"},   {SIGTRAP, "TRAP"},
      {SIGABRT, "ABRT"}, {SIGBUS, "BUS"},   {SIGFPE, "FPE"},   {SIGKILL, "KILL"}, {SIGSEGV, "SEGV"},
      {SIGPIPE, "PIPE"}, {SIGTERM, "TERM"}, {SIGXCPU, "XCPU"}, {SIGXFSZ, "XFSZ"}, {SIGSYS, "SYS"}};
  const auto name = kNames.find(signal);
  return fmt::format("was ended by signal {} ({}{})", signal, strsignal(signal),
                     name == kNames.end() ? "" : fmt::format(", SIG{}", name->second));
}

ChildProcess ChildProcess::fork(const std::function<int()>& body) {
  const pid_t parent = getpid();
  const pid_t child = ::fork();
  if (child < 0) throw errno_error(Fault::kEngine, "cannot start a process");
  if (child > 0) return ChildProcess(child);

  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);  // The parent died before prctl took effect.
  // The child must not unwind into, or run the destructors of, its copy of the parent.
  try {
    _exit(body());
  } catch (...) {
    _exit(EXIT_FAILURE);
  }
}

ChildProcess ChildProcess::spawn(const std::vector<std::string>& command, int input, int output,
                                 int errors, const std::map<std::string, std::string>& variables) {
  const auto program = find_program(command.front());
  if (!program) throw errno_error(Fault::kEngine, fmt::format("cannot start {}", command.front()));
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return fork([&] {
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    // What we ignore, the program must not.
    for (const int signal : {SIGPIPE, SIGHUP}) std::signal(signal, SIG_DFL);
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
    execv(program->c_str(), arguments.data());
    std::perror(program->c_str());
    return 127;  // As a shell says it.
  });
}

ChildProcess::~ChildProcess() {
  if (id_ != 0) kill();
}

void ChildProcess::pause() const {
  siginfo_t state{};
  if (id_ != 0 && ::kill(id_, SIGSTOP) == 0)
    waitid(P_PID, id_, &state, WSTOPPED | WEXITED | WNOWAIT);
}

void ChildProcess::resume() const {
  if (id_ != 0) ::kill(id_, SIGCONT);
}

bool ChildProcess::has_ended() const {
  siginfo_t state{};
  return waitid(P_PID, id_, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

std::optional<ExitStatus> ChildProcess::ending() const {
  siginfo_t state{};
  if (waitid(P_PID, id_, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid == 0)
    return std::nullopt;
  return state.si_code == CLD_EXITED ? ExitStatus{.code = state.si_status}
                                     : ExitStatus{.signal = state.si_status};
}

ExitStatus ChildProcess::wait() {
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
  return {.code = WEXITSTATUS(status)};
}

ExitStatus ChildProcess::kill() {
  ::kill(-id_, SIGKILL);  // Whatever it started.
  ::kill(id_, SIGKILL);   // Itself, in case it has not made its group yet.
  return wait();
}

std::pair<FileDescriptor, FileDescriptor> make_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw errno_error(Fault::kEngine, "cannot create a socket pair");
  }
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

std::pair<FileDescriptor, FileDescriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw errno_error(Fault::kEngine, "cannot create a pipe");
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

std::optional<std::string> find_program(const std::string& name) {
  if (contains(name, "/"))
    return access(name.c_str(), X_OK) == 0 ? std::optional(name) : std::nullopt;
  const char* const path = std::getenv("PATH");
  for (const std::string_view folder : tokens(path != nullptr ? path : "/usr/bin:/bin", ":")) {
    if (std::string program = fmt::format("{}/{}", folder, name);
        access(program.c_str(), X_OK) == 0)
      return program;
  }
  errno = ENOENT;
  return std::nullopt;
}

CommandResult run_command(const std::vector<std::string>& command,
                          const std::map<std::string, std::string>& variables) {
  auto [ours, theirs] = make_socket_pair();
  shutdown(ours.get(), SHUT_WR);
  ChildProcess child =
      ChildProcess::spawn(command, theirs.get(), theirs.get(), theirs.get(), variables);
  theirs = FileDescriptor();

  std::string output;
  std::array<char, 4096> chunk{};
  while (true) {
    wait_until_readable(ours.get());
    const ssize_t count = read(ours.get(), chunk.data(), chunk.size());
    if (count <= 0) return {child.wait(), std::move(output)};
    output.append(chunk.data(), count);
  }
}

}  // namespace nnlap
