#pragma once

#include <string>
#include <string_view>

#include "host/report/text/lead.h"
#include "host/report/text/page.h"

// What every HTML page is made of. A page is one file that needs no network. Its body opens with a
// lead, and goes on with tables, neither of which needs a script. Charts are drawn by the page's
// own script, from embedded data, with the helpers of common.js.
namespace nnlap {

// In style.css: "good", "caution", "bad"...
const char* class_of(Tone tone);

std::string html_lead(const Lead& lead);

// Sortable, and without empty columns. `id` may be empty.
std::string html_table(const Table& table, std::string_view id);

// A report as a terminal would show it. `id` is that of its first table, and may be empty.
std::string html_blocks(const Page& page, std::string_view id);

// JSON for the script, which gets it from `embedded(id)`.
std::string html_data(std::string_view id, std::string_view json);

// `title` is text. `style` adds to style.css, and `script` runs after common.js.
std::string html_page(std::string_view title, std::string_view body, std::string_view script,
                      std::string_view style = {});

}  // namespace nnlap
