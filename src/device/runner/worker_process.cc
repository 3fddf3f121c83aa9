#include "device/runner/worker_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>

#include "core/base/error.h"
#include "core/system/memory_use.h"

namespace nnlap {
namespace {

// More than this between two replies is cut from the front.
constexpr off_t kMostLogBytes = 16 << 20;

// Several times what the longest block of runs records.
constexpr std::size_t kMostTraceEvents = 1 << 16;

int become_worker(int socket, int log, TraceBuffer& trace, const WorkerSetup& setup) {
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  // A crash is reported in words; a core file would only be slow and large.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // When memory runs out, the kernel should take the engine and not the user's other work.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  serve_as_worker(socket, trace, setup);
  return 0;
}

Error death(ExitStatus status, bool killed_for_memory) {
  if (status.signal == SIGKILL && killed_for_memory) {
    return engine_error("the engine ran out of memory, and the kernel killed it")
        .with_hint("try smaller input shapes, or free some memory");
  }
  constexpr std::array kFromOutside{SIGKILL, SIGTERM, SIGHUP, SIGINT, SIGQUIT, SIGXCPU, SIGXFSZ};
  if (std::ranges::count(kFromOutside, status.signal) != 0) {
    return engine_error("the engine was killed: it {}", status.describe())
        .with_hint("that came from another program or from a limit, such as one on memory");
  }
  return engine_error("the engine crashed: it {}", status.describe());
}

}  // namespace

WorkerProcess::WorkerProcess(const WorkerSetup& setup) : WorkerProcess(setup, make_socket_pair()) {}

WorkerProcess::WorkerProcess(const WorkerSetup& setup,
                             std::pair<FileDescriptor, FileDescriptor> sockets)
    : trace_(setup.tracing ? kMostTraceEvents : 0),
      socket_(std::move(sockets.first)),
      earlier_memory_kills_(count_out_of_memory_kills()),
      process_(ChildProcess::fork(
          [&] { return become_worker(sockets.second.get(), log_.descriptor(), trace_, setup); })) {}

std::optional<protocol::Frame> WorkerProcess::exchange(const protocol::Frame& request,
                                                       Nanoseconds timeout, int hang_up) {
  if (protocol::write_frame(socket_.get(), request)) {
    std::array<pollfd, 2> waits{{{socket_.get(), POLLIN, 0}, {hang_up, POLLIN, 0}}};
    const timespec limit{timeout / kSecond, timeout % kSecond};
    if (ppoll(waits.data(), waits.size(), &limit, nullptr) == 0) {
      process_.kill();
      throw engine_error("the engine timed out: it gave no answer in {:g} s",
                         to_seconds(static_cast<double>(timeout)))
          .with_hint("if it is slow rather than hung, raise --timeout");
    }
    if (waits[1].revents != 0) return std::nullopt;
    if (auto reply = protocol::read_frame(socket_.get())) return reply;
  }
  const ExitStatus status = process_.kill();
  throw death(status, count_out_of_memory_kills() > earlier_memory_kills_);
}

// A phone forbids appending to a file in memory, so the log is never rewound: what has been taken
// becomes a hole.
std::string WorkerProcess::take_log() {
  struct stat log{};
  if (fstat(log_.descriptor(), &log) != 0 || log.st_size <= log_taken_) return {};
  std::string text(std::min(log.st_size - log_taken_, kMostLogBytes), '\0');
  if (pread(log_.descriptor(), text.data(), text.size(), log.st_size - std::ssize(text)) < 0)
    throw errno_error(Fault::kEngine, "cannot read what the engine printed");
  log_taken_ = log.st_size;
  fallocate(log_.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, log_taken_);
  return text;
}

}  // namespace nnlap
