#include "host/kit/gathering.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/interrupt.h"
#include "core/base/mapped_file.h"
#include "core/base/packages.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/protocol/messages.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

// A folder that Python runs as a program.
constexpr auto kProgram = std::to_array<EmbeddedFile>({
    {"__main__.py",
     "import pathlib, nnlap_kit.make_kit\n"
     "nnlap_kit.make_kit.main(pathlib.Path(__file__).parent)\n"},
    {"nnlap_kit/__init__.py", ""},
    {
        "nnlap_kit/catalog.py",
#include "host/kit/catalog.py.inc"
    },
    {
        "nnlap_kit/from_maven.py",
#include "host/kit/from_maven.py.inc"
    },
    {
        "nnlap_kit/from_pip.py",
#include "host/kit/from_pip.py.inc"
    },
    {
        "nnlap_kit/from_source.py",
#include "host/kit/from_source.py.inc"
    },
    {
        "nnlap_kit/make_kit.py",
#include "host/kit/make_kit.py.inc"
    },
    {
        "nnlap_kit/own_files.py",
#include "host/kit/own_files.py.inc"
    },
    {
        "nnlap_kit/parts.py",
#include "host/kit/parts.py.inc"
    },
    {
        "nnlap_kit/telling.py",
#include "host/kit/telling.py.inc"
    },
    {
        "nnlap_kit/unpacking.py",
#include "host/kit/unpacking.py.inc"
    },
    {
        "manifest.json",
#include "manifest.json.inc"
    },
    {
        "pyproject.toml",
#include "pyproject.toml.inc"
    },
});

std::string hash_of_text(std::string_view text) {
  return content_hash(std::array{std::as_bytes(std::span(text))});
}

void write_program(const fs::path& folder) {
  for (const auto& [name, text] : kProgram) {
    const fs::path path = folder / name;
    create_directories(path.parent_path());
    if (!(std::ofstream(path) << text << std::flush))
      throw errno_error(Fault::kEngine, "cannot write " + path.string());
  }
}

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

// Passes on what telling.py prints.
class Listener {
 public:
  explicit Listener(KitObserver& observer) : observer_(&observer) {}

  void hear(std::string_view text) {
    unfinished_ += text;
    for (std::size_t end = 0; (end = unfinished_.find('\n')) != std::string::npos;) {
      hear_line(unfinished_.substr(0, end));
      unfinished_.erase(0, end + 1);
    }
  }

  Error failure(const fs::path& python, const ExitStatus& status) const {
    if (failure_) return *failure_;
    // Python puts the cause last.
    return engine_error("cannot make the kit: {} {}\n{}", python.string(), status.describe(),
                        last_stray_line_)
        .with_hint("it must be Python 3.11 or later");
  }

 private:
  void hear_line(const std::string& line) {
    const auto event = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (event.contains("note")) {
      observer_->on_kit(event.value("note", ""));
    } else if (event.contains("progress")) {
      observer_->on_download(event.value("progress", ""), event.value("done", 0.0));
    } else if (event.contains("error")) {
      failure_.emplace(event.value("status", Fault::kEngine), event.value("error", ""),
                       event.value("hint", ""));
    } else {
      last_stray_line_ = line;
    }
  }

  KitObserver* observer_;
  std::string unfinished_;
  std::string last_stray_line_;
  std::optional<Error> failure_;
};

// Ctrl-C throws, and so ends the script and all that it started.
void run_script(const std::vector<std::string>& command, KitObserver& observer) {
  auto [ours, theirs] = make_socket_pair();
  shutdown(ours.get(), SHUT_WR);
  ChildProcess child = ChildProcess::spawn(command, theirs.get(), theirs.get(), theirs.get());
  theirs = FileDescriptor();

  Listener listener(observer);
  std::array<char, 4096> chunk{};
  while (wait_until_readable(ours.get())) {
    const ssize_t count = read(ours.get(), chunk.data(), chunk.size());
    if (count <= 0) break;
    listener.hear({chunk.data(), static_cast<std::size_t>(count)});
  }
  if (const ExitStatus status = child.wait(); status.code != 0 || status.signal != 0)
    throw listener.failure(command.front(), status);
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
  write_program(scratch);
  std::vector<std::string> command{own_python(), "-I", "-B", absolute(scratch)};
  const auto add = [&](std::string_view name, const std::string& value) {
    command.push_back(fmt::format("--{}={}", name, value));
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
  if (request.with_nnlap) command.emplace_back("--with-nnlap");
  run_script(command, observer);
  return draft;
}

}  // namespace nnlap
