#include "host/suite/index.h"

#include "core/base/atomic_file.h"
#include "core/plan/json_fields.h"
#include "host/history/documents.h"

namespace nnlap {
namespace {

constexpr std::size_t kSuiteFormat = 1;

}  // namespace

std::optional<SuiteIndex> SuiteIndex::read(const std::filesystem::path& folder) {
  using namespace json_fields;  // NOLINT(google-build-using-namespace)
  try {
    const Json json = read_file(folder / kSuiteIndex);
    if (field(json, "nnlap_suite", count_in) != kSuiteFormat) return std::nullopt;
    SuiteIndex index{field(json, "suite", text_of), field(json, "cells", list_of(text_of)),
                     optional_field(json, "finished", truth_of).value_or(true)};
    // These folders get moved, so a name must not lead anywhere else.
    std::erase_if(index.cells, [](const std::string& cell) {
      return cell.empty() || cell.starts_with('.') || contains(cell, "/");
    });
    const auto read_recheck = [](const Json& entry) {
      return std::pair(field(entry, "cell", text_of),
                       Recheck{field(entry, "tries", count_in), field(entry, "stands", count_in),
                               field(entry, "cleared", truth_of)});
    };
    if (const auto rechecks = optional_field(json, "measured_again", list_of(read_recheck)))
      index.rechecks = {rechecks->begin(), rechecks->end()};
    return index;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void SuiteIndex::write(const std::filesystem::path& folder) const {
  json_fields::Json json{
      {"nnlap_suite", kSuiteFormat}, {"suite", suite}, {"finished", finished}, {"cells", cells}};
  for (const std::string& cell : cells) {
    const auto found = rechecks.find(cell);
    if (found == rechecks.end()) continue;
    const auto& [tries, stands, cleared] = found->second;
    json["measured_again"].push_back(
        {{"cell", cell}, {"tries", tries}, {"stands", stands}, {"cleared", cleared}});
  }
  replace_file(folder / kSuiteIndex, json_fields::to_text(json));
}

}  // namespace nnlap
