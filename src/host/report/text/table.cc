#include "host/report/text/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/report/text/escapes.h"

namespace nnlap {

Table without_empty_columns(Table table) {
  if (table.rows.size() < 2) return table;
  for (std::size_t column = table.alignment.size(); column-- > 0;) {
    const auto fills_it = [&](const Table::Row& row) {
      return column < row.size() && !row[column].empty();
    };
    if (std::any_of(table.rows.begin() + 1, table.rows.end(), fills_it)) continue;
    table.alignment.erase(column, 1);
    for (Table::Row& row : table.rows) {
      if (column < row.size()) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
    }
  }
  return table;
}

std::string to_markdown(const Table& table) {
  std::string text;
  for (const Table::Row& row : table.rows) {
    for (const std::string& entry : row) text += fmt::format("| {} ", as_markdown(entry));
    text += "|\n";
    if (&row != table.rows.data()) continue;
    for (const char side : table.alignment) text += side == 'r' ? "|--:" : "|---";
    text += "|\n";
  }
  return text;
}

}  // namespace nnlap
