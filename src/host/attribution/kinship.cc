#include "host/attribution/kinship.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"

namespace nnlap {
namespace {

// A type belongs to the first family that has a keyword within it.
constexpr auto kFamilies = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"cast", "convert"},
    {"matrix", "conv fullyconnected gemm matmul matrixmultiply mmt4d matvec vecmat"},
    {"broadcast", "broadcast"},
    {"cast", "cast quantize"},
    {"reduce", "globalaverage mean reduce"},
    {"pool", "pool"},
    {"reshape", "reshape squeeze expanddims flatten"},
    {"copy", "concat split copy"},
    {"slice", "slice"},
    {"gather", "gather embedding"},
    {"prelu", "prelu"},
    {"leakyrelu", "leakyrelu"},
    {"clamp", "clamp relu clip"},
    {"hardsigmoid", "hardsigmoid"},
    {"sigmoid", "sigmoid logistic"},
    {"resize", "resize interpolate upsample"},
    {"transpose", "transpose"},
    {"pad", "pad"},
    {"elementwise", "eltwise elementwise subgraph"},
});

std::string letters_of(std::string_view type) {
  std::string word = lowercase(type.substr(type.find(':') + 1));
  std::erase_if(word, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return word;
}

}  // namespace

WorkKind::WorkKind(std::string_view type, std::string_view detail)
    : family_(letters_of(type)),
      depthwise_(contains(family_, "depthwise") || contains(family_, "groupconv") ||
                 contains(detail, "DWConv")) {
  for (const auto& [family, keywords] : kFamilies) {
    if (std::ranges::none_of(tokens(keywords),
                             [&](std::string_view key) { return contains(family_, key); }))
      continue;
    family_ = family;
    break;
  }
}

bool WorkKind::is_control_flow() const {
  return is_among(family_, "if while loop scan callonce stablehlocomposite");
}

bool WorkKind::is_conversion() const { return is_among(family_, "cast transpose reshape copy"); }

bool WorkKind::is_fusable() const {
  return is_among(family_,
                  "clamp leakyrelu prelu sigmoid hardsigmoid hardswish tanh add sub mul div "
                  "batchnormalization");
}

bool WorkKind::reads_selectively() const { return is_among(family_, "gather slice shape reshape"); }

bool WorkKind::is_streaming() const {
  return is_among(family_,
                  "cast transpose copy pad depthtospace spacetodepth clamp leakyrelu prelu add sub "
                  "mul");
}

int WorkKind::affinity(const WorkKind& other) const {
  if (is_matrix() != other.is_matrix()) return 0;
  if (is_matrix()) return depthwise_ == other.depthwise_ ? 6 : 4;
  if (family_.starts_with(other.family_) || other.family_.starts_with(family_)) return 2;
  const auto both_among = [&](std::string_view words) {
    return is_among(family_, words) && is_among(other.family_, words);
  };
  const bool generic = (family_ == "elementwise" && other.is_fusable()) ||
                       (other.family_ == "elementwise" && is_fusable());
  return generic || both_among("copy reshape slice") || both_among("pool reduce") ? 1 : 0;
}

}  // namespace nnlap
