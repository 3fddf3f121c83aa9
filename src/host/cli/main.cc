#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>

#include "core/base/folders.h"
#include "core/base/interrupt.h"
#include "host/cli/commands.h"

int main(int argc, char** argv) {
  // If one of these were closed, the next file opened would take its place and get our output.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(standard, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  std::signal(SIGPIPE, SIG_IGN);
  nnlap::catch_interrupts();
  nnlap::remove_leftovers();
  return nnlap::run_command_line(argc, argv);
}
