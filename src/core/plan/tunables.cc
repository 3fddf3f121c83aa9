#include "core/plan/tunables.h"

#include <algorithm>
#include <array>

namespace nnlap {
namespace {

constexpr auto kTunables = std::to_array<Tunable>({
    // Without the blocked layout, which costs more than it saves between narrow convolutions.
    {"ort:cpu", "optimization", "extended"},
    {"ort:cpu", "session.dynamic_block_base", "4", true},
    {"ort:cpu", "session.intra_op.allow_spinning", "0", true},
    // Without generated kernels for runs of element-wise operators.
    {"openvino:cpu", "SNIPPETS_MODE", "DISABLE"},
    // The two kinds of int8 (3), and then the latest operators (64) or indirection buffers that
    // are made in each run (32).
    {"litert:xnnpack", "flags", "67"},
    {"litert:xnnpack", "flags", "35"},
    {"executorch:cpu", "workspace_sharing_mode", "0"},
});

}  // namespace

std::span<const Tunable> tunables() { return kTunables; }

BackendSpec without_tunables(BackendSpec backend) {
  std::erase_if(backend.settings, [&](const auto& setting) {
    return std::ranges::any_of(kTunables, [&](const Tunable& tunable) {
      return tunable.backend == backend.name() && tunable.key == setting.first &&
             tunable.value == setting.second;
    });
  });
  return backend;
}

}  // namespace nnlap
