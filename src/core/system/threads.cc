#include "core/system/threads.h"

#include <algorithm>
#include <filesystem>

#include "core/base/text.h"

namespace nnlap {

std::vector<int> list_threads() {
  std::vector<int> ids;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", unreadable))
    ids.push_back(static_cast<int>(parse_integer(entry.path().filename().string()).value_or(0)));
  std::ranges::sort(ids);
  return ids;
}

ThreadWatch::ThreadWatch() : earlier_(list_threads()) {}

std::vector<int> ThreadWatch::started() const {
  std::vector<int> ids = list_threads();
  std::erase_if(ids, [&](int id) { return std::ranges::binary_search(earlier_, id); });
  return ids;
}

}  // namespace nnlap
