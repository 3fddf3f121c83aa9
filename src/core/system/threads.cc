#include "core/system/threads.h"

#include <algorithm>
#include <filesystem>

#include "core/base/text.h"

namespace nnlap {
namespace {

std::vector<int> own_threads() {
  std::vector<int> ids;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", unreadable))
    ids.push_back(static_cast<int>(parse_integer(entry.path().filename().string()).value_or(0)));
  return ids;
}

}  // namespace

ThreadWatch::ThreadWatch() : earlier_(own_threads()) {}

std::vector<int> ThreadWatch::started() const {
  std::vector<int> ids = own_threads();
  std::erase_if(ids, [&](int id) { return std::ranges::count(earlier_, id) != 0; });
  return ids;
}

}  // namespace nnlap
