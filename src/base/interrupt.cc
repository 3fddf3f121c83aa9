#include "base/interrupt.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <csignal>

namespace nnlap {
namespace {

// A signal handler can reach nothing but globals.
volatile std::sig_atomic_t caught_signal = 0;
int wake_descriptor = -1;  // Readable after a signal, so that none is lost just before a wait.

void on_signal(int signal) {
  caught_signal = signal;
  eventfd_write(wake_descriptor, 1);
}

}  // namespace

void catch_interrupts() {
  wake_descriptor = eventfd(0, EFD_CLOEXEC);
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

int interrupting_signal() { return caught_signal; }

bool wait_until_readable(int descriptor, std::optional<Nanoseconds> patience) {
  const timespec limit{patience.value_or(0) / kSecond, patience.value_or(0) % kSecond};
  std::array<pollfd, 2> waits{{{descriptor, POLLIN, 0}, {wake_descriptor, POLLIN, 0}}};
  while (caught_signal == 0) {
    const int ready = ppoll(waits.data(), waits.size(), patience ? &limit : nullptr, nullptr);
    if (ready == 0 || waits[0].revents != 0) return ready != 0;
  }
  throw Interrupted();
}

}  // namespace nnlap
