#include "host/cli/terminal_observer.h"

#include "host/report/terminal/console.h"
#include "host/report/terminal/messages.h"

namespace nnlap {

void TerminalObserver::note(std::string_view text) {
  if (bar_) bar_.emplace();  // Wipes the line that the note is to take.
  tell([&](Page& page) { write_note(page, text); });
}

void TerminalObserver::on_download(std::string_view file, double done) {
  on_progress(fmt::format("downloading {}", file), done);
}

void TerminalObserver::on_staging(std::string_view file, double done) {
  on_progress(fmt::format("staging {}", file), done);
}

void TerminalObserver::on_print(const protocol::Printed& printed) {
  printed.to_stderr ? write_to_stderr(printed.text) : write_to_stdout(printed.text);
}

void TerminalObserver::on_progress(std::string_view stage, std::optional<double> done) {
  if (bar_) bar_->show(stage, done);
}

}  // namespace nnlap
