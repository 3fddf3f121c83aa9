#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <initializer_list>
#include <string_view>

#include "core/protocol/messages.h"
#include "device/runner/supervisor.h"

int main(int argc, char** argv) {
  // nnlap asks this to learn whether the device's own C library can start the runner.
  if (argc == 2 && std::string_view(argv[1]) == "--version") {
    std::printf("nnlap-runner %s\n", nnlap::protocol::fingerprint().c_str());
    return 0;
  }
  if (argc != 1 || isatty(STDIN_FILENO) != 0) {
    std::fputs("nnlap-runner is started by nnlap, and is of no use alone. Try `nnlap --help`.\n",
               stderr);
    return 2;
  }
  // When the connection is lost, the end of stdin tells us so, and we tidy up.
  for (const int signal : {SIGPIPE, SIGHUP}) std::signal(signal, SIG_IGN);
  try {
    nnlap::supervise(STDIN_FILENO, STDOUT_FILENO);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "nnlap-runner: %s\n", error.what());
    return 3;
  }
}
