#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/base/file.h"

namespace nnlap {

// How a process ended.
struct ExitStatus {
  int code = 0;
  int signal = 0;  // Nonzero if a signal ended it.

  // "exited with status 1", "was ended by signal 11 (Segmentation fault, SIGSEGV)".
  std::string describe() const;
};

// Sole owner of a child process, which is killed and reaped with this object. The kernel also
// kills it when the thread that started it dies, even if it is stopped. It leads a process group
// of its own, so that the terminal's Ctrl-C reaches only its parent.
class ChildProcess {
 public:
  // Runs `body` in a copy of this process, which must have one thread. `body` returns the exit
  // status.
  static ChildProcess fork(const std::function<int()>& body);

  // Runs a program, found on the PATH if its name has no slash, with `input` and `output` as its
  // stdin and stdout, and `errors` as its stderr. `variables` are added to its environment.
  static ChildProcess spawn(const std::vector<std::string>& command, int input, int output,
                            int errors, const std::map<std::string, std::string>& variables = {});

  ChildProcess(ChildProcess&& other) noexcept : id_(std::exchange(other.id_, 0)) {}
  ChildProcess& operator=(ChildProcess&&) = delete;
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // Returns once every thread has stopped, or the process has ended.
  void pause() const;
  void resume() const;

  bool has_ended() const;
  std::optional<ExitStatus> ending() const;  // Nothing while it runs. It is not reaped.

  // `wait` and `kill` reap the child, so each may be called only once.
  ExitStatus wait();
  ExitStatus kill();

 private:
  explicit ChildProcess(pid_t id) : id_(id) {}

  pid_t id_;
};

// The two ends of a two-way byte stream.
std::pair<FileDescriptor, FileDescriptor> make_socket_pair();

// The pipe's end for reading, and then its end for writing.
std::pair<FileDescriptor, FileDescriptor> make_pipe();

std::optional<std::string> find_program(const std::string& name);

struct CommandResult {
  ExitStatus status;
  std::string output;  // stdout and stderr together.

  bool succeeded() const { return status.code == 0 && status.signal == 0; }
};

// Runs a program to its end, with no shell between. Throws Interrupted on Ctrl-C.
CommandResult run_command(const std::vector<std::string>& command,
                          const std::map<std::string, std::string>& variables = {});

}  // namespace nnlap
