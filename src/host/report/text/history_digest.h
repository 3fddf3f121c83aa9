#pragma once

#include <string>
#include <vector>

#include "host/history/trend.h"
#include "host/report/text/lead.h"
#include "host/report/text/table.h"

// A history in words, for the terminal, Markdown and the page.
namespace nnlap {

struct EventInWords {
  std::string when;  // "2027-01-31", or "2027-01-31 to 2027-02-02".
  std::string what;
  std::string mark;                  // For a chart: "+21%". Empty but for a step.
  std::vector<std::string> changes;  // Those of a whole night are under its last event.
  Tone tone = Tone::kPlain;
  const TrendEvent* event = nullptr;
};

struct TrendInWords {
  std::string label;
  std::string state;
  std::vector<EventInWords> events;  // The newest night first.
};

struct HistoryDigest {
  Lead lead;          // Its reasons are of the cells that fare worst.
  std::string scope;  // Which nights and cells these are.
  Table table;        // A row for each trend.
  std::vector<TrendInWords> trends;
};

HistoryDigest make_history_digest(const History& history);

// "Latency", "Decode".
std::string_view title_of(const Metric& metric);

}  // namespace nnlap
