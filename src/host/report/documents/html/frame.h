#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/report/text/table.h"

// What every HTML page is made of. A page is one file that needs no network. Its body opens with a
// lead, and goes on with tables, neither of which needs a script. Charts are drawn by the page's
// own script, from embedded data, with the helpers of common.js.
namespace nnlap {

struct Lead {
  std::string advice;  // One short sentence.
  Tone tone = Tone::kPlain;
  std::vector<std::string> reasons;
  std::vector<std::string> cautions;
};

std::string html_lead(const Lead& lead);

// Sortable, and without empty columns. A row's tone is its class: "good", "caution", "bad"...
std::string html_table(const Table& table, std::string_view id);

// JSON for the script, which gets it from `embedded(id)`.
std::string html_data(std::string_view id, std::string_view json);

// `title` is text. `style` adds to style.css, and `script` runs after common.js.
std::string html_page(std::string_view title, std::string_view body, std::string_view script,
                      std::string_view style = {});

}  // namespace nnlap
