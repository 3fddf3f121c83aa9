#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/model/format.h"

namespace nnlap {

// The installed Python packages that make one format's variants.
struct VariantTools {
  std::filesystem::path python;
  std::vector<std::string> folders;  // Those that hold the packages.
  std::string versions;              // Of those that shape a variant.
};

// It runs no Python. If any is missing, the error has the command that installs them.
VariantTools find_variant_tools(ModelFormat format);

}  // namespace nnlap
