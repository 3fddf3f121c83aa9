#pragma once

#include <any>
#include <mutex>

namespace nnlap {

// What a format's cut writer has found in a model's file, so that all cuts share one reading of it.
// A copy starts empty, since a copy of a model may be given another file.
class CutIndex {
 public:
  CutIndex() = default;
  CutIndex(const CutIndex& /*other*/) noexcept {}
  CutIndex& operator=(const CutIndex& other) noexcept {
    if (this != &other) index_.reset();
    return *this;
  }
  ~CutIndex() = default;

  // Only the first call makes the index, from its arguments.
  template <typename Index>
  const Index& get(const auto&... arguments) const {
    const std::scoped_lock lock(mutex_);
    if (!index_.has_value()) index_.emplace<Index>(arguments...);
    return std::any_cast<const Index&>(index_);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::any index_;
};

}  // namespace nnlap
