#pragma once

#include "host/kit/kit.h"
#include "host/transport/connection.h"
#include "host/transport/device.h"

namespace nnlap {

// Told what is being sent to a device, and how much of it is done, from 0 to 1.
using StagingProgress = std::function<void(std::string_view what, double done)>;

// The POSIX shell at the other end of a new connection. It is spoken to in turns, so that the same
// stream can then carry the runner's file, and then its protocol.
class DeviceShell {
 public:
  // Finds the device's platform, and its folder for staged files unless `folder` names one.
  DeviceShell(const Connection& connection, const Device& device, const std::string& folder,
              Nanoseconds patience);

  const std::string& platform() const { return platform_; }
  const std::string& folder() const { return folder_; }

  // Sends the kit's runner if the device lacks it, and its C library if the device's will not do.
  // The shell is gone afterwards.
  void become_runner(const Kit& kit, const StagingProgress& progress) const;

  // Removes all that was ever staged, and nothing else.
  void clear() const;

 private:
  // What the script printed. If it ends the shell, the error begins with `failure`.
  std::string ask(const std::string& script, std::string_view failure) const;
  void send_unless_there(const std::filesystem::path& source, const std::string& name,
                         const StagingProgress& progress) const;
  bool starts_by_itself(const std::string& runner) const;
  std::string send_loader(const std::filesystem::path& loader,
                          const StagingProgress& progress) const;
  std::string await_turn(std::string_view failure) const;

  const Connection* connection_;
  Nanoseconds patience_;
  std::string platform_;
  std::string folder_;
};

}  // namespace nnlap
