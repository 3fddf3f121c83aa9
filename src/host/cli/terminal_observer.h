#pragma once

#include <optional>

#include "host/report/terminal/progress_bar.h"
#include "host/request/observer.h"

namespace nnlap {

// Shows a command's progress and waits on stderr, and relays the program under `nnlap exec`.
class TerminalObserver : public Observer {
 public:
  void on_kit(std::string_view news) override { note(news); }
  void on_download(std::string_view file, double done) override;
  void on_queued(std::string_view reason) override { note(reason); }
  void on_staging(std::string_view file, double done) override;
  void on_print(const protocol::Printed& printed) override;
  void on_progress(std::string_view stage, std::optional<double> done) override;

  // Wipes the progress bar for good. Call before printing a report.
  void end_progress() { bar_.reset(); }

 private:
  void note(std::string_view text);

  std::optional<ProgressBar> bar_{std::in_place};
};

}  // namespace nnlap
