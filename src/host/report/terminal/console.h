#pragma once

#include <functional>
#include <string_view>

#include "host/report/text/page.h"

namespace nnlap {

void write_to_stdout(std::string_view text);

// There is nowhere to report that these failed.
void write_to_stderr(std::string_view text);
void tell(const std::function<void(Page&)>& write_message);

}  // namespace nnlap
