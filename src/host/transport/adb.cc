#include "host/transport/adb.h"

#include <algorithm>

#include "core/base/process.h"
#include "core/base/text.h"

namespace nnlap::adb {

std::optional<Error> Attached::obstacle() const {
  if (state == "device") return std::nullopt;
  if (state == "unauthorized")
    return engine_error("adb device {} is unauthorised", serial)
        .with_hint("unlock it, and allow USB debugging from this computer");
  if (state.starts_with("no permissions"))
    return engine_error("you have no permission to use adb device {}", serial)
        .with_hint("add a udev rule for it, or join the plugdev group");
  return engine_error("adb device {} is {}", serial, state)
      .with_hint("plug it in again, or try `adb reconnect offline`");
}

std::vector<Attached> list_attached() {
  if (!find_program("adb")) return {};
  const CommandResult result = run_command({"adb", "devices"});
  if (!result.succeeded())
    throw engine_error("`adb devices` {}\n{}", result.status.describe(), trim(result.output));
  std::vector<Attached> attached;
  for (const std::string_view line : tokens(result.output, "\r\n")) {
    const auto columns = split(line, '\t');
    if (columns.size() == 2) attached.push_back({std::string(columns[0]), std::string(columns[1])});
  }
  return attached;
}

Device choose(const Device& device) {
  if (!find_program("adb"))
    throw engine_error("adb is not installed")
        .with_hint("install Android's platform tools, or Debian's adb");
  const char* const preferred = std::getenv("ANDROID_SERIAL");
  const std::string wanted =
      device.target.empty() && preferred != nullptr ? preferred : device.target;
  std::vector<Attached> attached = list_attached();
  std::vector<std::string> serials(attached.size());
  std::ranges::transform(attached, serials.begin(), &Attached::serial);
  std::erase_if(attached,
                [&](const Attached& one) { return !wanted.empty() && one.serial != wanted; });
  if (attached.empty()) {
    throw engine_error("adb sees no device{}", wanted.empty() ? "" : " " + wanted)
        .with_hint(serials.empty() ? "plug one in with USB debugging on, or use `adb connect`"
                                   : "it sees " + join(serials));
  }
  if (attached.size() > 1)
    throw engine_error("adb sees several devices: {}", join(serials))
        .with_hint("choose one with -d adb:SERIAL");
  if (const auto obstacle = attached.front().obstacle()) throw Error(*obstacle);
  return {device.kind, attached.front().serial};
}

void call(const Device& device, const std::vector<std::string>& arguments) {
  std::vector<std::string> command = device.client_command();
  command.insert(command.end(), arguments.begin(), arguments.end());
  const CommandResult result = run_command(command);
  if (!result.succeeded())
    throw engine_error("`adb {}` failed: {}", arguments.front(), trim(result.output));
}

}  // namespace nnlap::adb
