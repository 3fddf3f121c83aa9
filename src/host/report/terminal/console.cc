#include "host/report/terminal/console.h"

#include <unistd.h>

#include <cerrno>
#include <span>
#include <tuple>

#include "core/base/error.h"
#include "core/base/file.h"

namespace nnlap {

void write_to_stdout(std::string_view text) {
  // A reader such as `head` may leave once it has enough.
  if (!write_all(STDOUT_FILENO, std::as_bytes(std::span(text))) && errno != EPIPE)
    throw errno_error(Fault::kUsage, "cannot write to stdout");
}

void write_to_stderr(std::string_view text) {
  std::ignore = write_all(STDERR_FILENO, std::as_bytes(std::span(text)));
}

void tell(const std::function<void(Page&)>& write_message) {
  Page page(takes_colour(STDERR_FILENO));
  write_message(page);
  write_to_stderr(page.text());
}

}  // namespace nnlap
