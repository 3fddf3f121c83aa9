#include "host/cli/outlet.h"

#include <unistd.h>

#include <optional>
#include <tuple>

#include "core/base/atomic_file.h"
#include "core/base/file.h"
#include "host/report/terminal/console.h"
#include "host/report/terminal/messages.h"
#include "host/result/json.h"

namespace nnlap {
Outlet::Outlet() : report_(takes_colour(STDOUT_FILENO)), messages_(takes_colour(STDERR_FILENO)) {}

void Outlet::deliver(const std::function<std::string()>& make_json) {
  delivered_ = true;
  std::optional<Error> failure;
  const auto attempt = [&](const auto& write) {
    try {
      write();
    } catch (const Error& error) {
      failure = error;
    }
  };
  if (!json_path_.empty() && !json_has_stdout())
    attempt([&] { replace_file(json_path_, make_json()); });
  attempt([&] { write_to_stdout(json_has_stdout() ? make_json() : report_.text()); });
  const bool follows_report =
      !json_has_stdout() && !report_.blocks().empty() && !messages_.blocks().empty();
  write_to_stderr((follows_report ? "\n" : "") + messages_.text());
  if (failure) throw Error(*failure);
}

void Outlet::refuse(const Error& error) const {
  tell([&](Page& page) { write_error(page, error); });
  if (json_has_stdout() && !delivered_)
    std::ignore = write_all(STDOUT_FILENO, std::as_bytes(std::span<const char>(to_json(error))));
}

}  // namespace nnlap
