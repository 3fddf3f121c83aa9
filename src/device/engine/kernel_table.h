#pragma once

#include <unordered_map>

#include "core/plan/kernel_profile.h"

namespace nnlap {

// Numbers a profile's kernels as its events name them.
class KernelTable {
 public:
  explicit KernelTable(KernelProfile& profile) : kernels_(&profile.kernels) {}

  // `describe` makes the Kernel, the first time that `key` is seen.
  template <typename Describe>
  std::size_t index_of(const std::string& key, const Describe& describe) {
    const auto [entry, added] = indices_.try_emplace(key, kernels_->size());
    if (added) kernels_->push_back(describe());
    return entry->second;
  }

 private:
  std::vector<Kernel>* kernels_;
  std::unordered_map<std::string, std::size_t> indices_;
};

}  // namespace nnlap
