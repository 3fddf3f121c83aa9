#include "host/export/folder.h"

#include <set>

#include "core/base/destination.h"
#include "core/base/hash.h"
#include "core/base/packages.h"
#include "host/export/vectors.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;
using json_fields::Json;

Error might_be_lost(const fs::path& file) {
  return usage_error("{} is no part of the earlier export, and might be lost", file.string());
}

std::vector<std::string> segments_of_earlier_export(const fs::path& folder) {
  using namespace json_fields;  // NOLINT(google-build-using-namespace)
  try {
    const Json json = read_file(folder / kExportSettings);
    field(json, "nnlap_export", count_in);
    auto files =
        field(json, "segments",
              list_of([](const Json& segment) { return field(segment, "file", text_of); }));
    std::erase_if(files, [](const std::string& file) {
      return !file.starts_with(kSegmentFileStem) || contains(file, "/");
    });
    return files;
  } catch (const Error&) {
    return {};
  }
}

// With the weights that its models keep beside them.
std::set<fs::path> files_of_earlier_export(const fs::path& folder) {
  std::set<fs::path> files;
  for (const std::string& segment : segments_of_earlier_export(folder)) {
    files.insert((folder / segment).lexically_normal());
    for (const fs::path& weights : weight_files_of(folder / segment))
      files.insert(weights.lexically_normal());
  }
  return files;
}

// By path within the folder. Exports of release 1 have none.
Json hashes_of_earlier_export(const fs::path& folder) {
  try {
    const Json json = json_fields::read_file(folder / kExportSettings);
    if (json.contains("hashes")) return json["hashes"];
    return Json::object();
  } catch (const Error&) {
    return Json::object();
  }
}

// The program and the vectors. Users edit these, and have files of such names themselves, so only
// its contents show that one is nnlap's. Throws if one is not.
std::vector<fs::path> earlier_test_files(const fs::path& folder) {
  const fs::path vectors = folder / kVectorFolder;
  const fs::path engines = folder / kEngineFolder;
  for (const fs::path& each : {vectors, engines}) {
    if (const auto status = symlink_status(each); exists(status) && !is_directory(status))
      throw might_be_lost(each);
  }
  std::vector<fs::path> files = find_matches(vectors, "input_[0-9]*.npy");
  std::ranges::move(find_matches(vectors, "output_[0-9]*.npy"), std::back_inserter(files));
  std::ranges::move(find_matches(engines, "*.py"), std::back_inserter(files));
  if (exists(symlink_status(folder / kExportProgram))) files.push_back(folder / kExportProgram);

  const Json hashes = hashes_of_earlier_export(folder);
  for (const fs::path& file : files) {
    const auto hash = hashes.find(file.lexically_relative(folder).string());
    if (hash == hashes.end() || !is_regular_file(symlink_status(file))) throw might_be_lost(file);
    if (*hash != hash_of_text(as_text(MappedFile(file).bytes()))) {
      throw usage_error("{} has changed since it was exported, and would be lost", file.string())
          .with_hint("rename it, or remove it");
    }
  }
  return files;
}

}  // namespace

void require_exportable(const fs::path& folder, const std::string& model) {
  std::error_code failure;
  if (!exists(folder, failure)) {
    require_writable(folder.has_filename() ? folder : folder.parent_path());
    return;
  }
  if (!is_directory(folder)) throw usage_error("{} is not a folder", folder.string());
  const std::set<fs::path> earlier = files_of_earlier_export(folder);
  if (earlier.empty() && !fs::is_empty(folder))
    throw usage_error("{} has other files in it", folder.string())
        .with_hint("name a new or empty folder");
  if (fs::equivalent(fs::weakly_canonical(model, failure).parent_path(), folder, failure))
    throw usage_error("{} holds the model itself", folder.string())
        .with_hint("export to another folder");

  std::vector<fs::path> wanted = find_matches(folder, fmt::format("{}[0-9]*", kSegmentFileStem));
  for (const fs::path& weights : weight_files_of(model))
    wanted.push_back(folder / weights.lexically_relative(fs::path(model).parent_path()));
  for (const fs::path& file : wanted) {
    if (exists(file) && !earlier.contains(file.lexically_normal())) throw might_be_lost(file);
  }
  require_writable(folder / kExportSettings);
  for (const fs::path& file : earlier_test_files(folder)) require_writable(file);
  for (const fs::path& file : earlier) {
    if (is_regular_file(file)) require_writable(file);
  }
}

void remove_earlier_export(const fs::path& folder) {
  for (const fs::path& file : earlier_test_files(folder)) fs::remove(file);
  for (const fs::path& file : files_of_earlier_export(folder)) remove_all(file);
}

}  // namespace nnlap
