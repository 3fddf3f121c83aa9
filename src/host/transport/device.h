#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nnlap {

// Where to measure: local, adb[:SERIAL], ssh:HOST or cmd:COMMAND.
struct Device {
  enum class Kind : std::uint8_t { kLocal, kAdb, kSsh, kCommand };

  Kind kind = Kind::kLocal;
  std::string target;

  bool is_local() const { return kind == Kind::kLocal; }
  std::string text() const;

  // A command that connects its stdin and stdout to a shell on the device. Not for `local`.
  std::vector<std::string> shell_command() const;

  // The start of an `adb` or `ssh` command for this device.
  std::vector<std::string> client_command() const;
};

Device parse_device(std::string_view text);

}  // namespace nnlap
