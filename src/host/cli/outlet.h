#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "host/report/text/page.h"

namespace nnlap {

// Where a command's output goes: the report to stdout, messages to stderr, and JSON where --json
// says, which may be stdout in place of the report.
class Outlet {
 public:
  Outlet();

  void send_json_to(std::string path) { json_path_ = std::move(path); }
  bool json_has_stdout() const { return json_path_ == "-"; }

  Page& report() { return report_; }
  Page& messages() { return messages_; }

  // Writes to each place, even if another fails.
  void deliver(const std::function<std::string()>& make_json);

  // A JSON file is left as it was: a mistyped flag must not cost the last result.
  void refuse(const Error& error) const;

 private:
  Page report_;
  Page messages_;
  std::string json_path_;
  bool delivered_ = false;
};

}  // namespace nnlap
