#if __has_include(<openvino/c/openvino.h>)

#include "device/engine/openvino/api.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap::openvino {

std::string Api::take(const char* text) const {
  const Handle<const char> owned(text, ov_free);
  return text != nullptr ? text : "";
}

// The message is a stack of source locations, with the cause among them.
void Api::fail(ov_status_e status) const {
  constexpr std::size_t kMostLines = 8;
  const std::string message = take(ov_get_last_err_msg());
  std::vector<std::string> lines;
  for (const std::string_view line : tokens(message, "\n")) {
    if (line.starts_with("Exception from ") && line.ends_with(':')) continue;
    if (lines.size() < kMostLines) lines.emplace_back(trim(line));
  }
  if (lines.empty())
    throw engine_error("OpenVINO failed with status {}, and gave no reason",
                       static_cast<int>(status));
  throw engine_error("OpenVINO says: {}", join(lines, "\n"));
}

}  // namespace nnlap::openvino

#endif
