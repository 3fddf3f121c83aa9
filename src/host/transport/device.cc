#include "host/transport/device.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

constexpr std::array<std::string_view, 4> kDeviceKinds{"local", "adb", "ssh", "cmd"};

bool ends_in_a_shell(std::string_view command) {
  const std::string last = std::filesystem::path(tokens(command).back()).filename();
  return last == "sh" || last == "bash";
}

}  // namespace

std::string Device::text() const {
  return std::string(kDeviceKinds.at(static_cast<std::size_t>(kind))) +
         (target.empty() ? "" : ":" + target);
}

std::vector<std::string> Device::client_command() const {
  if (kind == Kind::kAdb) return {"adb", "-s", target};
  // ssh cannot ask for a password from outside the terminal's foreground, and would wait for ever
  // on a pulled cable.
  return {"ssh",
          "-T",
          "-oBatchMode=yes",
          "-oServerAliveInterval=5",
          "-oServerAliveCountMax=3",
          "-oRemoteCommand=none"};
}

std::vector<std::string> Device::shell_command() const {
  if (kind == Kind::kCommand)
    return {"sh", "-c", ends_in_a_shell(target) ? target : target + " sh"};
  std::vector<std::string> command = client_command();
  if (kind == Kind::kAdb) command.insert(command.end(), {"shell", "-T", "sh"});
  if (kind == Kind::kSsh)
    command.insert(command.end(), {"-oClearAllForwardings=yes", "--", target, "sh"});
  return command;
}

Device parse_device(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  const auto* const kind = std::ranges::find(kDeviceKinds, lowercase(trim(text.substr(0, colon))));
  const Device device{static_cast<Device::Kind>(kind - kDeviceKinds.begin()),
                      std::string(trim(text.substr(std::min(colon + 1, text.size()))))};
  const bool complete = device.kind == Device::Kind::kAdb
                            ? colon == text.size() || !device.target.empty()
                            : device.is_local() == device.target.empty();
  if (kind == kDeviceKinds.end() || !complete)
    throw usage_error("'{}' is not a device", text)
        .with_hint(
            "write local, adb, adb:SERIAL, ssh:HOST or cmd:COMMAND; `nnlap devices` lists some");
  return device;
}

}  // namespace nnlap
