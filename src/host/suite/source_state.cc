#include "host/suite/source_state.h"

#include <algorithm>

#include "core/base/file.h"
#include "core/base/hash.h"
#include "core/base/mapped_file.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "core/system/device_info.h"
#include "host/kit/provenance.h"
#include "host/result/invocation.h"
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
