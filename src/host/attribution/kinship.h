#pragma once

#include <compare>
#include <string>
#include <string_view>

// Engines and formats have different words for the same kinds of work.
namespace nnlap {

class WorkKind {
 public:
  // An operator's or a kernel's type. `detail` may say more, such as that it is depthwise.
  explicit WorkKind(std::string_view type, std::string_view detail = {});

  bool is_matrix() const { return family_ == "matrix"; }
  bool is_padding() const { return family_ == "pad"; }
  bool is_control_flow() const;

  // Whether the work only changes a tensor's layout or type, and computes nothing.
  bool is_conversion() const;

  // Whether engines fold the work into the kernel that feeds it.
  bool is_fusable() const;

  // Whether the work reads only a part of its input, or none.
  bool reads_selectively() const;

  // Whether the work does at most one cheap step to each element, so that memory sets its speed.
  bool is_streaming() const;

  // How well the two could be the same work: 0 if they could not.
  int affinity(const WorkKind& other) const;

  auto operator<=>(const WorkKind&) const = default;

 private:
  std::string family_;
  bool depthwise_;
};

}  // namespace nnlap
