#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nnlap {

enum class Tone : std::uint8_t { kPlain, kStrong, kFaint, kGood, kCaution, kBad };

// The first row is the heading. A short row's last cell runs on to the right.
struct Table {
  using Row = std::vector<std::string>;

  std::vector<Row> rows;
  std::string alignment;  // An 'l' or an 'r' for each column.

  // Each is empty, or has an entry for every row under the heading.
  std::vector<Tone> tones;
  std::vector<std::size_t> results;  // The index of the result that a row is about.

  Tone tone_of(std::size_t row) const { return tones.empty() ? Tone::kPlain : tones[row - 1]; }

  void add(Row row, Tone tone, std::size_t result) {
    rows.push_back(std::move(row));
    tones.push_back(tone);
    results.push_back(result);
  }
};

// Without the columns that have nothing under their headings.
Table without_empty_columns(Table table);

std::string to_markdown(const Table& table);

}  // namespace nnlap
