#include "host/kit/provenance.h"

#include <algorithm>
#include <fstream>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "host/kit/kit.h"

namespace nnlap {
namespace {

constexpr const char* kUnaskedMark = ".unasked";

// The name, size and time of each file.
std::string inventory_of(const std::filesystem::path& kit) {
  std::vector<std::string> lines;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kit)) {
    if (!entry.is_regular_file() || entry.path().filename() == kUnaskedMark) continue;
    lines.push_back(fmt::format("{} {} {}", entry.path().lexically_relative(kit).string(),
                                entry.file_size(),
                                entry.last_write_time().time_since_epoch().count()));
  }
  std::ranges::sort(lines);
  return join(lines, "\n");
}

}  // namespace

std::vector<std::filesystem::path> kit_base_folders() {
  const std::filesystem::path prefix = program_folder().parent_path();
  // A wheel uses the second, since `pip install --target` drops the first.
  return {prefix / "lib/nnlap/kit-bases", prefix / "share/nnlap/kit-bases"};
}

void mark_as_unasked(const std::filesystem::path& kit) {
  const std::string inventory = inventory_of(kit);
  if (!(std::ofstream(kit / kUnaskedMark) << inventory << std::flush))
    throw errno_error(Fault::kEngine, "cannot write in " + kit.string());
}

bool is_unasked(const std::filesystem::path& kit) {
  try {
    const auto mark = read_optional_text(kit / kUnaskedMark);
    return mark && *mark == inventory_of(kit);
  } catch (const std::filesystem::filesystem_error&) {
    return false;  // It is being replaced, or cannot be read.
  }
}

std::vector<std::filesystem::path> kit_sources() {
  std::vector<std::filesystem::path> folders = kit_base_folders();
  // Locks and drafts are hidden.
  for (const std::filesystem::path& kit : find_matches(kits_folder(), "[!.]*")) {
    if (!is_unasked(kit)) folders.push_back(kit);
  }
  return folders;
}

}  // namespace nnlap
