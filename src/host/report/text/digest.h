#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/report/text/lead.h"
#include "host/report/text/page.h"
#include "host/report/text/table.h"
#include "host/result/findings.h"
#include "host/result/metrics.h"

namespace nnlap {

// What results come to, in words and tables that suit any medium.
struct Digest {
  Lead lead;
  Table matrix;  // Models by backends. Empty unless there are several cells from several documents.
  Table results;       // A row for each, which Table::results numbers through all the documents.
  std::string shared;  // What every row of `results` would say.
};

Digest make_digest(std::span<const Findings> documents);

void write_digest(Page& page, const Digest& digest);

// With its unit, as in "21.0 MB". Empty for no value.
std::string format_figure(const Metric& metric, std::optional<double> value);

// "1.20 ms", "830/s", or for a generation "120 ms TTFT, 80.1 tokens/s". It must have a timing.
std::string speed_in_brief(const Result& result);

std::string to_markdown(const Digest& digest);

}  // namespace nnlap
