#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace nnlap {

// Finds the sample that a name in a file of labels stands for. The name may have more folders
// before it or fewer, backslashes, and another extension or none. But dog/7.png is never cat/7.png.
class SampleNames {
 public:
  static constexpr std::size_t kSeveral = std::numeric_limits<std::size_t>::max();

  struct Match {
    std::size_t sample = 0;  // Or kSeveral, as 7.png is where each class has one.
    bool has_extension = false;
  };

  // The names must outlive this object.
  explicit SampleNames(const std::vector<std::string>& names);

  std::optional<Match> find(std::string_view written) const;

 private:
  struct Index {
    std::unordered_map<std::string_view, std::size_t> whole;
    std::unordered_map<std::string_view, std::size_t> endings;  // Without their first folders.

    void add(std::string_view name, std::size_t sample);
    std::optional<std::size_t> find(std::string_view name) const;
  };

  Index names_;
  Index stems_;
};

// A name without what looks like a file's extension: "a.b/7" of "a.b/7.png", but all of "cat.7".
std::string_view without_extension(std::string_view name);

}  // namespace nnlap
