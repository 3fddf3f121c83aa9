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
    return index;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void SuiteIndex::write(const std::filesystem::path& folder) const {
  replace_file(folder / kSuiteIndex, json_fields::to_text({{"nnlap_suite", kSuiteFormat},
                                                           {"suite", suite},
                                                           {"finished", finished},
                                                           {"cells", cells}}));
}

}  // namespace nnlap
