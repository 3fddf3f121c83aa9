#pragma once

#include <map>
#include <string>
#include <vector>

namespace nnlap {

// What it takes to measure the same again.
struct Invocation {
  std::vector<std::string> command;
  std::string folder;
  std::map<std::string, std::string> environment;  // Only what nnlap, engines or drivers heed.
  std::string date;
};

Invocation describe_invocation(std::vector<std::string> command);

}  // namespace nnlap
