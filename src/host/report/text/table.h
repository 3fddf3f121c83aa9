#pragma once

#include <string>
#include <vector>

#include "host/report/text/page.h"

namespace nnlap {

// As Page::table takes it: the first row is the heading, and a short row's last cell runs on.
struct Table {
  std::vector<Page::Row> rows;
  std::string alignment;
  std::vector<Tone> tones;  // Of the rows under the heading; empty if all are plain.
};

// Without the columns that have nothing under their headings.
Table without_empty_columns(Table table);

std::string to_markdown(const Table& table);

}  // namespace nnlap
