#pragma once

#include <string>
#include <vector>

// The files that cells are measured from.
namespace nnlap {

// Of a file, a package, a folder to search, or a pattern. Throws if there is none.
std::vector<std::string> find_models(const std::string& entry);

}  // namespace nnlap
