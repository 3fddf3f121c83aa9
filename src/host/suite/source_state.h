#pragma once

#include <map>
#include <span>
#include <string>

#include "core/plan/engine_facts.h"
#include "host/files/footprint.h"
#include "host/transport/device.h"

namespace nnlap {

// Describes what a cell's result rests on, as lines of text that differ whenever that does. The
// user's files go by their contents, and installed software by its sizes and times.
class SourceState {
 public:
  explicit SourceState(std::span<const EngineFacts> engines);

  const std::string& of(const Reading& reading);

  // The files that an engine's library loads, which may hold all of its kernels.
  const std::string& of_companions(const EngineFacts& engine, const std::filesystem::path& library);

  // nnlap, the engines, the variables that steer them, and what this machine knows of the device.
  const std::string& of(const Device& device);

 private:
  std::string software_;
  std::map<std::pair<std::filesystem::path, Reading::Kind>, std::string> readings_;
  std::map<std::filesystem::path, std::string> companions_;
  std::map<Device::Kind, std::string> devices_;
};

}  // namespace nnlap
