#pragma once

#include <vector>

namespace nnlap {

// The ids of this process's threads.
std::vector<int> list_threads();

// Finds the threads that an engine starts, where it does not tell of them.
class ThreadWatch {
 public:
  ThreadWatch();

  // The ids of this process's threads that are newer than this object.
  std::vector<int> started() const;

 private:
  std::vector<int> earlier_;
};

}  // namespace nnlap
