#include "host/doctor/runner_checks.h"

#include <random>

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "host/transport/adb.h"

namespace nnlap {
namespace {

constexpr std::string_view kBugRemedy =
    "report this as a bug: the device's security policy may forbid what nnlap does";

// Every value of a byte, which a link that is not clean would change, and new each time, so that
// the device cannot have the file already.
std::string fresh_bytes() {
  constexpr std::size_t kSize = 256U << 10U;
  std::mt19937 random(std::random_device{}());
  std::string bytes(kSize, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

}  // namespace

RunnerChecks::RunnerChecks(Checklist& list, RunnerOptions options, Identifiers& identifiers)
    : list_(&list), options_(std::move(options)), identifiers_(&identifiers) {
  options_.exclusive = false;  // The lock is a check of its own.
  const Device& device = options_.device;
  identifiers.names.push_back(device.target);
  if (device.kind == Device::Kind::kSsh) {
    for (const std::string_view part : tokens(device.target, "@"))
      identifiers.names.emplace_back(part);
  }
  identifiers.folders.push_back(options_.device_folder);
}

void RunnerChecks::run() {
  if (!list_->attempt("start",
                      "see that -d leads to a shell on the device, and that --device-folder is one "
                      "in which it may write files and run them",
                      [&] { return try_start(); }))
    list_->give_up("the runner did not start");
  list_->attempt("lock",
                 "set NNLAP_LOCK on the device to a file that all its users can open and flock",
                 [&] { return try_lock(); });
  list_->attempt("exec", "see that `sh` is on the device's PATH", [&] { return try_exec(); });
  if (!list_->attempt("staging", "try another folder with --device-folder, or another cable",
                      [&] { return try_staging(); }))
    obstacle_to_models_ = "files cannot be staged";
  list_->attempt("worker's log", kBugRemedy, [&] { return try_log(); });
  if (!list_->attempt("worker's outputs", kBugRemedy, [&] { return try_outputs(); }))
    obstacle_to_models_ = "outputs do not come back";
  rival_.reset();
}

Runner& RunnerChecks::started(std::optional<Runner>& runner) {
  try {
    return runner ? *runner : runner.emplace(options_, *list_);
  } catch (const Error& error) {
    throw StartError(error);
  }
}

// A refusal may name any device that adb sees, and one may come or go meanwhile.
void RunnerChecks::choose_adb_device() {
  const auto note_serials = [&] {
    for (const adb::Attached& one : adb::list_attached()) identifiers_->names.push_back(one.serial);
  };
  try {
    note_serials();
    options_.device = adb::choose(options_.device);
    identifiers_->names.push_back(options_.device.target);
  } catch (const Error& error) {
    if (!error.message().starts_with("`adb devices`")) note_serials();
    throw StartError(error);
  }
}

Symptom RunnerChecks::try_start() {
  if (options_.device.kind == Device::Kind::kAdb) choose_adb_device();
  Runner& runner = started(runner_);
  list_->watch(runner);
  const DeviceInfo& device = runner.device();
  return passed(
      fmt::format("the {} runner answers{}", device.architecture,
                  device.runs_linux_build ? "; it is the Linux build, not Android's" : ""));
}

Symptom RunnerChecks::try_lock() {
  constexpr Nanoseconds kBetweenAsks = 200 * kMillisecond;
  for (const Nanoseconds end = now() + options_.timeout;
       !runner_->ask(protocol::AskForTurn{}).granted; wait_until_readable(-1, kBetweenAsks)) {
    if (now() < end) continue;
    list_->give_up("it would disturb that measurement");
    throw engine_error("another nnlap is measuring on the device")
        .with_hint("wait for that one to end, or raise --timeout so that the doctor waits");
  }
  list_->allow_more_time();
  if (started(rival_).ask(protocol::AskForTurn{}).granted)
    throw engine_error("a second nnlap was let in, so two could spoil each other's times");
  return passed("a second nnlap has to wait");
}

Symptom RunnerChecks::try_exec() {
  constexpr int kStatus = 7;
  const std::string script = fmt::format(
      R"sh(printf 'nnlap\n%s\n%s\n%s' "$HOME" "$(id -un)" "$(uname -n)"; exit {})sh", kStatus);
  const protocol::Exited exited = started(rival_).ask(protocol::Execute{{"sh", "-c", script}});
  const auto lines = split(list_->printed(), '\n');
  if (exited.code != kStatus || lines.size() < 4 || lines.front() != "nnlap")
    throw engine_error("a shell's output or exit status did not come back");
  identifiers_->folders.emplace_back(lines[1]);
  identifiers_->names.insert(identifiers_->names.end(), lines.begin() + 2, lines.end());
  return passed("a program's output and exit status come back");
}

void RunnerChecks::send_and_fetch(const std::filesystem::path& file, std::string_view contents) {
  const std::string staged = runner_->stage(file);
  const MemoryFile copy("nnlap-doctor");
  runner_->fetch(staged, copy.descriptor());
  if (!runner_->address().is_local() && rival_) {
    try {
      rival_->ask(
          protocol::Execute{{"sh", "-c", R"sh(rm -- "$0" && rmdir -- "${0%/*}")sh", staged}});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the check of exec has told of it.
    }
  }
  if (as_text(MappedFile(copy.path()).bytes()) != contents)
    throw engine_error("a file came back changed");
}

// adb carries a model, which is on disk, in one way, and inputs, which are in memory, in another.
Symptom RunnerChecks::try_staging() {
  TemporaryFolder folder;
  const std::string model = fresh_bytes();
  replace_file(folder.path() / "model", model);
  send_and_fetch(folder.path() / "model", model);

  MemoryFile memory("nnlap-doctor");
  const std::string inputs = fresh_bytes();
  memory.append(std::as_bytes(std::span(inputs)));
  send_and_fetch(memory.path(), inputs);
  return passed(runner_->address().is_local() ? "the runner reads files in place"
                                              : "files go there and come back unchanged");
}

// Twice, since a log is read in pieces.
Symptom RunnerChecks::try_log() {
  Worker worker(*runner_);
  std::string said;
  for (const char* line : {"one line\n", "and another\n"}) {
    said += line;
    try {
      worker.ask(protocol::Echo{line});
    } catch (const Error&) {
      if (list_->printed().ends_with(said)) break;  // The fault is for the check of outputs.
      throw;
    }
    if (!list_->printed().ends_with(said)) throw engine_error("what a worker printed was lost");
  }
  return passed("what an engine prints comes back");
}

Symptom RunnerChecks::try_outputs() {
  const std::string text = "a tensor of bytes";
  Worker worker(*runner_);
  const protocol::Outputs outputs = worker.ask(protocol::Echo{text});
  if (outputs.tensors.size() != 1 || as_text(HeldTensor(outputs.tensors.front())->bytes) != text)
    throw engine_error("a worker's tensor came back changed");
  return passed("a tensor comes back unchanged");
}

}  // namespace nnlap
