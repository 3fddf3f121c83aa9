#pragma once

#include <string>

#include "host/report/text/history_digest.h"

namespace nnlap {

void write_history(Page& page, const HistoryDigest& digest);

std::string to_markdown(const HistoryDigest& digest);

}  // namespace nnlap
