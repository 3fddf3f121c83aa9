#include "host/suite/source_state.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "core/base/file.h"
#include "core/base/hash.h"
#include "core/base/mapped_file.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "core/model/format.h"
#include "core/system/device_info.h"
#include "host/kit/provenance.h"
#include "host/result/invocation.h"
#include "host/transport/engine_files.h"
#include "host/workload/iree_compiler.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

std::string hash_of_contents(const fs::path& file) {
  try {
    return content_hash(std::array{MappedFile(file).bytes()});
  } catch (const Error& error) {
    return error.message();
  }
}

std::string size_and_time(const fs::path& file) {
  std::error_code absent;
  return fmt::format("{} {}", file_size(file, absent),
                     last_write_time(file, absent).time_since_epoch().count());
}

// One line, however many files there are.
std::string state_line(std::string_view name, std::span<const Reading> readings,
                       std::string (*describe)(const fs::path&)) {
  std::vector<std::string> states;
  for (const Reading& reading : readings) {
    visit_sources(reading, [&](const fs::path& file, const std::string&) {
      states.push_back(fmt::format("{} {}", file.string(), describe(file)));
    });
  }
  std::ranges::sort(states);
  const std::string listing = join(states, "\n");
  return fmt::format("{}: {}\n", name, content_hash(std::array{std::as_bytes(std::span(listing))}));
}

std::string state_of_installed(std::string_view name, std::span<const std::string> patterns) {
  std::vector<Reading> installed;
  for (const fs::path& folder : package_folders()) {
    for (const std::string& pattern : patterns) {
      for (const fs::path& match : find_matches(folder, pattern)) installed.push_back({match});
    }
  }
  return state_line(name, installed, size_and_time);
}

// Unlike find_matches, this climbs where the pattern starts with "..".
void add_matches_from(fs::path folder, const fs::path& pattern, std::vector<Reading>& found) {
  fs::path rest;
  for (const fs::path& step : pattern) {
    if (step == "..") {
      folder = folder.parent_path();
    } else {
      rest /= step;
    }
  }
  for (const fs::path& match : find_matches(folder, rest)) found.push_back({match});
}

std::vector<Reading> find_companions(const EngineFacts& engine, const fs::path& library) {
  std::vector<Reading> found;
  std::vector<fs::path> patterns = companions_of(engine);
  if (engine.opens(name_of(ModelFormat::kGguf))) {
    // An installed ggml may also be in these places, from which no device is sent anything.
    patterns.insert(patterns.end(),
                    {"../libggml*", "../ggml/backends*", "../bin/libggml*", "../libexec/libggml*"});
    if (const char* const backend = std::getenv("GGML_BACKEND_PATH")) found.push_back({backend});
  }
  std::error_code absent;
  for (const fs::path& file :
       std::set{absolute(library).lexically_normal(), weakly_canonical(library, absent)}) {
    for (const fs::path& pattern : patterns) add_matches_from(file.parent_path(), pattern, found);
  }
  return found;
}

std::string state_of_environment() {
  std::string state;
  for (const auto& [name, value] : describe_invocation({}).environment) {
    if (name != "NNLAP_LOCK" && name != "NNLAP_CACHE") state += fmt::format("{}={}\n", name, value);
  }
  return state;
}

std::string state_of_this_machine() {
  const DeviceInfo own = describe_device(allowed_cpus());
  return fmt::format("CPUs {} of {}; governors {}; kernel {}\n", format_cpus(own.cpus), own.cpu,
                     join(own.governors), own.kernel);
}

}  // namespace

// Every engine counts for every cell, since any of them may be the reference of its check.
SourceState::SourceState(std::span<const EngineFacts> engines) {
  const std::array programs{Reading{program_folder() / "nnlap"},
                            Reading{program_folder() / "nnlap-runner"}};
  software_ = state_line("nnlap", programs, size_and_time);
  for (const EngineFacts& engine : engines) {
    std::vector<std::string> patterns = engine.files;
    std::ranges::copy(engine.accelerator_files, std::back_inserter(patterns));
    if (runs_compiled_modules(engine))
      std::ranges::copy(kIreeInstallation, std::back_inserter(patterns));
    software_ += state_of_installed(engine.name, patterns);
  }
  software_ += state_of_environment();
}

const std::string& SourceState::of(const Reading& reading) {
  std::string& state = readings_[{reading.path, reading.kind}];
  if (state.empty()) state = state_line(reading.path.string(), {&reading, 1}, hash_of_contents);
  return state;
}

const std::string& SourceState::of_companions(const EngineFacts& engine, const fs::path& library) {
  std::string& state = companions_[library];
  if (state.empty()) {
    state =
        state_line("beside " + library.string(), find_companions(engine, library), size_and_time);
  }
  return state;
}

const std::string& SourceState::of(const Device& device) {
  std::string& state = devices_[device.kind];
  if (!state.empty()) return state;
  state = software_;
  // A command may well start its shell on this machine.
  if (device.is_local() || device.kind == Device::Kind::kCommand) state += state_of_this_machine();
  if (!device.is_local()) {
    std::vector<Reading> kits;
    for (const fs::path& folder : kit_sources()) kits.push_back({folder});
    state += state_line("kits", kits, size_and_time);
  }
  return state;
}

}  // namespace nnlap
