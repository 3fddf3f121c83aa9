#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>

#include "runner/supervisor.h"

int main(int argc, char** /*argv*/) {
  if (argc != 1 || isatty(STDIN_FILENO) != 0) {
    std::fputs("nnlap-runner is started by nnlap, and is of no use alone. Try `nnlap --help`.\n",
               stderr);
    return 2;
  }
  std::signal(SIGPIPE, SIG_IGN);
  try {
    nnlap::supervise(STDIN_FILENO, STDOUT_FILENO);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "nnlap-runner: %s\n", error.what());
    return 3;
  }
}
