#include "host/transport/device_shell.h"

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/mapped_file.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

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
  const MappedFile runner(kit.runner);
  const std::string name = "nnlap-runners/" + content_hash(std::array{runner.bytes()});
  const std::string is_whole = fmt::format("[ $(wc -c <\"$file\") -eq {} ]", runner.bytes().size());
  if (ask(fmt::format("file={}; [ -x $file ] && {} && echo there", name, is_whole),
          "its shell failed")
          .empty()) {
    // A shell that was killed as it received a runner has left its draft.
    ask("find nnlap-runners -name '*.*' -mmin +60 -exec rm -f {} + 2>/dev/null",
        "its shell failed");
    // After a failure the shell must end, or it would take the rest of the file for commands.
    const std::string receive = fmt::format(
        "file={0}.$$; {2}; mkdir -p nnlap-runners && head -c {1} >$file && {3} && chmod 700 $file "
        "&& mv $file {0} || {{ rm -f $file; exit; }}; {2}\n",
        name, runner.bytes().size(), kYourTurn, is_whole);
    std::ignore = connection_->send(std::as_bytes(std::span(receive)));
    await_turn("its shell failed");
    std::ignore =
        connection_->send(runner.bytes(), [&](double done) { progress("the runner", done); });
    await_turn("cannot write the runner to it");
  }
  const std::string start = fmt::format("{}; exec ./{}\n", kYourTurn, name);
  std::ignore = connection_->send(std::as_bytes(std::span(start)));
  await_turn("its shell failed");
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
