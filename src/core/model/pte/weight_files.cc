#include "core/model/pte/weight_files.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "core/model/pte/container.h"

namespace nnlap::pte {
namespace {

namespace fs = std::filesystem;

struct WeightsSlot {
  enum : std::uint8_t { kSegments = 1, kNamedData };
};

std::vector<std::string_view> keys_in(Bytes file, GraphAllowance& allowance) {
  constexpr std::size_t kMagic = 4;
  constexpr std::size_t kSegmentsStart = 32;
  if (!as_text(file).substr(std::min(kMagic, file.size())).starts_with("FT01FH01")) {
    throw usage_error("this is not a file of ExecuTorch's weights")
        .with_hint("download or copy it again; it may also be a Git LFS pointer");
  }
  FlatBuffer buffer(file);
  const FlatTable root = buffer.root();
  read_segments(root, WeightsSlot::kSegments, file, field_at<std::uint64_t>(file, kSegmentsStart));
  return read_keys(root, WeightsSlot::kNamedData, allowance);
}

class WeightSearch {
 public:
  WeightSearch(std::set<std::string> keys, GraphAllowance& allowance)
      : missing_(std::move(keys)), allowance_(&allowance) {}

  // Takes the file if it holds a key that the program needs.
  void consider(const fs::path& path) {
    in_context(fmt::format("its weights file {}", path.string()), [&] {
      const MappedFile file(path);
      bool is_needed = false;
      for (const std::string_view stored : keys_in(file.bytes(), *allowance_)) {
        auto key = missing_.extract(std::string(stored));
        if (key) holders_.emplace(std::move(key.value()), path);
        is_needed |= static_cast<bool>(key);
        const auto holder = holders_.find(stored);
        if (holder != holders_.end() && holder->second != path) rivals_ = {holder->second, path};
      }
      if (is_needed) files_.push_back(file);
    });
  }

  // Another program's file may be broken. That matters only if a key is found nowhere.
  void consider_stranger(const fs::path& path) {
    try {
      consider(path);
    } catch (const Error& error) {
      if (!unreadable_) unreadable_ = error;
    }
  }

  // From here on, a second file with a key that has been found is no rival.
  void settle() { holders_.clear(); }

  bool is_complete() const { return missing_.empty(); }

  std::vector<MappedFile> finish(const fs::path& namesake) && {
    if (!rivals_.empty()) {
      throw usage_error("both {} have weights that it needs", join(rivals_, " and "))
          .with_hint(fmt::format("name the right one {}", namesake.filename().string()));
    }
    if (missing_.empty()) return std::move(files_);
    if (unreadable_) throw Error(*unreadable_);
    throw usage_error("it keeps {} in a .ptd file, and none beside it has '{}'",
                      count_of(std::ssize(missing_), "tensor"), *missing_.begin())
        .with_hint("put the .ptd files that were exported with it in its folder");
  }

 private:
  std::set<std::string> missing_;
  std::map<std::string, std::string, std::less<>> holders_;
  std::vector<std::string> rivals_;
  std::vector<MappedFile> files_;
  std::optional<Error> unreadable_;
  GraphAllowance* allowance_;
};

}  // namespace

std::vector<MappedFile> find_weight_files(const fs::path& program, std::set<std::string> keys,
                                          GraphAllowance& allowance) {
  if (keys.empty()) return {};
  WeightSearch search(std::move(keys), allowance);
  const fs::path namesake = fs::path(program).replace_extension(".ptd");
  std::error_code absent;
  if (exists(namesake, absent)) search.consider(namesake);
  if (search.is_complete()) return std::move(search).finish(namesake);

  search.settle();
  std::vector<fs::path> others = find_matches(absolute(program).parent_path(), "[!.]*.ptd");
  std::ranges::sort(others);
  for (const fs::path& other : others) {
    if (other.filename() != namesake.filename())
      search.consider_stranger(program.parent_path() / other.filename());
  }
  return std::move(search).finish(namesake);
}

}  // namespace nnlap::pte
