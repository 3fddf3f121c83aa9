#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/plan/plan.h"

namespace nnlap {

// What an nnpackage says of itself. Every path exists and lies inside the package.
struct Manifest {
  std::filesystem::path root;
  std::vector<std::filesystem::path> models;
  std::optional<Wiring> wiring;               // From version 1.3. Its segments are the models.
  std::map<std::string, std::string> config;  // onert's settings.
  std::optional<std::filesystem::path> test_inputs;
  std::optional<std::filesystem::path> test_outputs;
};

// Reads metadata/MANIFEST, of version 1.0 to 1.3, and the files beside it.
Manifest read_manifest(const std::filesystem::path& root);

// "0:0:1", as a MANIFEST writes it.
std::string format_port(Port port);

}  // namespace nnlap
