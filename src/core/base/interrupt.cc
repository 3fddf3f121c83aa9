#include "core/base/interrupt.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <csignal>

#include "core/base/time_limit.h"

namespace nnlap {
namespace {

// `timeout` signals its child and then its whole group, and people press Ctrl-C twice.
constexpr Nanoseconds kTimeToReport = 5 * kSecond;

// A signal handler can reach nothing but globals.
volatile std::sig_atomic_t caught_signal = 0;
Nanoseconds caught_at = 0;
int wake_descriptor = -1;  // Readable after a signal, so that none is lost just before a wait.

void on_signal(int signal) {
  if (caught_signal == 0) {
    caught_signal = signal;
    caught_at = now();
    eventfd_write(wake_descriptor, 1);
  } else if (now() - caught_at > kTimeToReport) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void catch_interrupts() {
  wake_descriptor = eventfd(0, EFD_CLOEXEC);
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigfillset(&action.sa_mask);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under `nohup`, a hang-up stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

int interrupting_signal() { return caught_signal; }

bool wait_until_readable(int descriptor, std::optional<Nanoseconds> patience) {
  const timespec limit{patience.value_or(0) / kSecond, patience.value_or(0) % kSecond};
  std::array<pollfd, 2> waits{{{descriptor, POLLIN, 0}, {wake_descriptor, POLLIN, 0}}};
  while (caught_signal == 0) {
    const int ready = ppoll(waits.data(), waits.size(), patience ? &limit : nullptr, nullptr);
    if (ready == 0 || waits[0].revents != 0) return ready != 0;
    throw_if_out_of_time();
  }
  throw Interrupted();
}

}  // namespace nnlap
