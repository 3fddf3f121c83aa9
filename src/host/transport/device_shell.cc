#include "host/transport/device_shell.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/mapped_file.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "host/transport/carried_loader.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// Written so that an echo of the command is not taken for its output.
constexpr std::string_view kYourTurn = "printf 'nnlap-%s\\n' turn";
constexpr std::string_view kOurTurn = "nnlap-turn\n";

constexpr std::string_view kProbe =
    "uname -m; "
    "if [ -e /system/bin/linker64 ] || [ -e /system/bin/linker ]; then echo bionic; "
    "elif ls /lib*/ld-linux* >/dev/null 2>&1; then echo glibc; else echo musl; fi; "
    "if [ -w /data/local/tmp ]; then echo /data/local/tmp/nnlap; "
    "elif [ -w \"$HOME\" ]; then echo \"${XDG_CACHE_HOME:-$HOME/.cache}/nnlap/staged\"; "
    "else echo \"${TMPDIR:-/tmp}/nnlap-$(id -u)\"; fi";

std::string hash_of(const std::vector<fs::path>& files) {
  const std::vector<MappedFile> mapped(files.begin(), files.end());
  std::vector<std::span<const std::byte>> pieces(mapped.size());
  std::ranges::transform(mapped, pieces.begin(), &MappedFile::bytes);
  return content_hash(pieces);
}

}  // namespace

DeviceShell::DeviceShell(const Connection& connection, const Device& device,
                         const std::string& folder, Nanoseconds patience)
    : connection_(&connection), patience_(patience) {
  try {
    ask(":", "cannot reach it");  // Login scripts may have printed anything.
  } catch (const Error& error) {
    if (device.kind != Device::Kind::kSsh) throw;
    throw error.with_hint(fmt::format(
        "`ssh {} true` must work with no question asked: use a key, or a shared connection",
        device.target));
  }
  const std::string answer = ask(std::string(kProbe), "its shell failed");
  const auto lines = tokens(answer, "\n");
  if (lines.size() != 3)
    throw engine_error("its shell did not tell what it is{}", connection.last_words());
  platform_ = platform_name(lines[0], lines[1]);
  const std::string wanted = shell_quoted(folder.empty() ? lines[2] : folder);
  // Whoever else could write there could choose what we run.
  folder_ = ask(fmt::format("(umask 077 && mkdir -p -- {0}) && cd -- {0} && {{ [ -O . ] || {{ echo "
                            "it is not yours >&2; false; }}; }} && printf %s \"$PWD\" || exit",
                            wanted),
                fmt::format("cannot use its folder {}", wanted));
}

void DeviceShell::become_runner(const Kit& kit, const StagingProgress& progress) const {
  std::string command = "./nnlap-runners/" + hash_of({kit.runner});
  send_unless_there(kit.runner, command, progress);
  if (const auto loader = carried_loader(kit.runner); loader && !starts_by_itself(command))
    command.insert(0, send_loader(*loader, progress) + " ");
  const std::string start = fmt::format("{}; exec {}\n", kYourTurn, command);
  std::ignore = connection_->send(std::as_bytes(std::span(start)));
  await_turn("its shell failed");
}

bool DeviceShell::starts_by_itself(const std::string& runner) const {
  return is_runners_greeting(
      ask(fmt::format("LD_PRELOAD={} {} --version 2>&1 </dev/null", kCppLibrary, runner),
          "its shell failed"));
}

// Returns the words that go before a program to start it. The paths are relative, since a search
// path cannot hold a folder whose name has a colon.
std::string DeviceShell::send_loader(const fs::path& loader,
                                     const StagingProgress& progress) const {
  std::vector<fs::path> files = find_matches(loader.parent_path(), "*");
  std::ranges::sort(files);
  const fs::path folder = "nnlap-runners/" + hash_of(files) + "-system";
  for (const fs::path& file : files) send_unless_there(file, folder / file.filename(), progress);
  return fmt::format("./{} --library-path {}", shell_quoted((folder / loader.filename()).string()),
                     folder.string());
}

void DeviceShell::send_unless_there(const fs::path& source, const std::string& name,
                                    const StagingProgress& progress) const {
  const MappedFile contents(source);
  const std::size_t size = contents.bytes().size();
  const std::string quoted = shell_quoted(name);
  const std::string is_whole = fmt::format("[ $(wc -c <\"$file\") -eq {} ]", size);
  if (!ask(fmt::format("file={}; [ -x \"$file\" ] && {} && echo there", quoted, is_whole),
           "its shell failed")
           .empty())
    return;
  // A shell that was killed as it received a file has left its draft.
  ask("find nnlap-runners -name 'draft.*' -mmin +60 -exec rm -f {} + 2>/dev/null",
      "its shell failed");
  // After a failure the shell must end, or it would take the rest of the file for commands.
  const std::string receive = fmt::format(
      "file=nnlap-runners/draft.$$; {2}; mkdir -p {3} && head -c {1} >$file && "
      "{4} && chmod 700 $file && mv $file {0} || "
      "{{ rm -f $file; exit; }}; {2}\n",
      quoted, size, kYourTurn, fs::path(name).parent_path().string(), is_whole);
  std::ignore = connection_->send(std::as_bytes(std::span(receive)));
  await_turn("its shell failed");
  std::ignore =
      connection_->send(contents.bytes(), [&](double done) { progress("the runner", done); });
  await_turn("cannot write the runner to it");
}

void DeviceShell::clear() const {
  ask("rm -rf nnlap-runners nnlap-files nnlap-scratch || exit", "cannot clear it");
}

std::string DeviceShell::ask(const std::string& script, std::string_view failure) const {
  const std::string line = fmt::format("{}; {}\n", script, kYourTurn);
  std::ignore = connection_->send(std::as_bytes(std::span(line)));
  return await_turn(failure);
}

std::string DeviceShell::await_turn(std::string_view failure) const {
  if (auto answer = connection_->read_until(kOurTurn, patience_)) return *std::move(answer);
  const std::string words = connection_->last_words();
  throw engine_error("{}{}", failure, words.empty() ? ": it gave no answer" : words);
}

}  // namespace nnlap
