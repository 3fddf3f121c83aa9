#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "core/base/mapped_file.h"
#include "core/model/allowance.h"

namespace nnlap::pte {

// The .ptd files beside `program` that hold `keys`. A program does not name them, so the one with
// the program's own name comes first, and any further key must be in exactly one other.
std::vector<MappedFile> find_weight_files(const std::filesystem::path& program,
                                          std::set<std::string> keys, GraphAllowance& allowance);

}  // namespace nnlap::pte
