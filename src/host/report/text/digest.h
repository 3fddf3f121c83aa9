#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/history/stored.h"
#include "host/report/text/page.h"

namespace nnlap {

// As Page::table takes it.
struct Table {
  std::vector<Page::Row> rows;
  std::string alignment;
};

// What stored results come to, in words and tables that suit any medium.
struct Digest {
  std::vector<std::string> conclusions;
  std::vector<std::string> cautions;
  Table matrix;  // Models by backends. Empty unless there are several cells from several documents.
  Table results;  // A row for each, in order.
};

Digest make_digest(std::span<const StoredDocument> documents);

void write_digest(Page& page, const Digest& digest);

std::string to_markdown(const Table& table);
std::string to_markdown(const Digest& digest);

}  // namespace nnlap
