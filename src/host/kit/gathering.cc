#include "host/kit/gathering.h"

#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/mapped_file.h"
#include "core/base/packages.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/protocol/messages.h"
#include "host/kit/embedded_python.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

constexpr auto kProgram = std::to_array<EmbeddedFile>({
    {"__main__.py",
     "import pathlib, nnlap_kit.make_kit\n"
     "nnlap_kit.make_kit.main(pathlib.Path(__file__).parent)\n"},
#include "nnlap_kit.inc"
    {
        "manifest.json",
#include "manifest.json.inc"
    },
    {
        "pyproject.toml",
#include "pyproject.toml.inc"
    },
});

fs::path own_python() {
  // Whatever NNLAP_ENGINE_PATH says, since the pip that matters is the one that installed nnlap.
  const fs::path prefix = program_folder().parent_path();
  const auto sites = find_matches(prefix, "lib*/python3*/*-packages");
  const fs::path site =
      sites.empty() ? weakly_canonical(prefix / "lib/nnlap/engines") : sites.front();
  std::optional<fs::path> python;
  if (site.string().ends_with("-packages")) python = python_for(site);
  if (!python) python = find_program("python3");
  if (!python) {
    throw engine_error("there is no Python to make a kit with")
        .with_hint("put Python 3.11 or later on the PATH, as python3");
  }
  return *python;
}

// Passes on what telling.py prints. Ctrl-C throws, and so ends the script and all that it started.
void follow_script(PythonChild& script, KitObserver& observer) {
  std::optional<Error> failure;
  std::string last_stray_line;  // Python puts the cause last.
  while (const std::optional<std::string> line = script.read_line()) {
    const auto event = nlohmann::json::parse(*line, nullptr, /*allow_exceptions=*/false);
    if (event.contains("note")) {
      observer.on_kit(event.value("note", ""));
    } else if (event.contains("progress")) {
      observer.on_download(event.value("progress", ""), event.value("done", 0.0));
    } else if (event.contains("error")) {
      failure.emplace(event.value("status", Fault::kEngine), event.value("error", ""),
                      event.value("hint", ""));
    } else {
      last_stray_line = *line;
    }
  }
  const ExitStatus status = script.wait();
  if (status.code == 0 && status.signal == 0) return;
  if (failure) throw Error(*failure);
  throw engine_error("cannot make the kit: {} {}\n{}", script.python().string(), status.describe(),
                     last_stray_line)
      .with_hint("it must be Python 3.11 or later");
}

}  // namespace

std::string recipe_of(const fs::path& base) {
  std::map<std::string, std::string> hashes;
  for (const auto& [name, text] : kProgram) hashes[std::string(name)] = hash_of_text(text);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(base)) {
    if (entry.is_symlink() || !entry.is_regular_file()) continue;
    const std::string path = entry.path();
    hashes[entry.path().lexically_relative(base)] =
        in_context(path, [&] { return content_hash(std::array{MappedFile(path).bytes()}); });
  }
  std::string listing;
  for (const auto& [name, hash] : hashes) listing.append(name).append(hash);
  return hash_of_text(listing);
}

fs::path gather(const KitRequest& request, const fs::path& base, const fs::path& earlier,
                const fs::path& scratch, KitObserver& observer) {
  fs::path draft = scratch / "kit";
  std::vector<std::string> arguments;
  const auto add = [&](std::string_view name, const std::string& value) {
    arguments.push_back(fmt::format("--{}={}", name, value));
  };
  add("platform", request.platform);
  add("version", std::string(kVersion));
  add("protocol", protocol::fingerprint());
  add("recipe", base.empty() ? "" : recipe_of(base));
  add(base.empty() ? "source" : "base", absolute(base.empty() ? request.source : base));
  add("earlier", earlier);
  add("draft", draft);
  for (const std::string& engine : request.engines) add("engine", engine);
  for (const std::string& url : request.repositories) add("repository", url);
  for (const std::string& link : request.links) add("link", link);
  if (request.with_nnlap) arguments.emplace_back("--with-nnlap");
  PythonChild script(own_python(), kProgram, scratch, arguments);
  script.end_input();
  follow_script(script, observer);
  return draft;
}

}  // namespace nnlap
