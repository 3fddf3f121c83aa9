#include "device/engine/table.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/packages.h"
#include "core/system/android.h"
#include "engine_headers.inc"

namespace nnlap {
namespace {

struct Row {
  EngineFacts facts;

  std::unique_ptr<Engine> (*open)(const BackendSpec&, const std::string& file);
  std::string_view package;  // Where an engine that has no library is found.
  std::optional<std::filesystem::path> (*find_elsewhere)();  // For an engine that has no wheel.

  std::optional<std::filesystem::path> find() const {
    const auto file = find_in_packages(facts.files.empty() ? package : facts.files.front());
    return file || find_elsewhere == nullptr ? file : find_elsewhere();
  }
};

// cmake/Engines.cmake writes the rows from manifest.json.
std::vector<Row> rows() {
  return {
#include "engine_rows.inc"
  };
}

}  // namespace

std::vector<EngineFacts> describe_engines() {
  std::vector<EngineFacts> engines;
  for (Row& row : rows()) {
    row.facts.installed = row.find().has_value();
    engines.push_back(std::move(row.facts));
  }
  return engines;
}

std::unique_ptr<Engine> open_engine(const BackendSpec& spec) {
  const std::vector<Row> table = rows();
  const auto row = std::ranges::find(table, spec.engine, [](const Row& r) { return r.facts.name; });
  if (row == table.end()) throw usage_error("there is no engine named '{}'", spec.engine);
  if (android::runs_linux_build() &&
      std::ranges::count(row->facts.accelerators, spec.variant) != 0) {
    throw engine_error("this is the engine's Linux build, which cannot reach Android's drivers")
        .with_hint(android::kHowToGetNativeKit);
  }
  if (!spec.library.empty()) return row->open(spec, spec.library);

  const auto file = row->find();
  if (!file) {
    throw engine_error("the engine is not installed")
        .with_hint(fmt::format("`{}` in nnlap's environment, or name a build with lib=PATH",
                               row->facts.how_to_get));
  }
  return row->open(spec, *file);
}

}  // namespace nnlap
