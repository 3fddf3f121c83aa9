#include "device/engine/ort/f16_kernels.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/model/read.h"

namespace nnlap::ort {

bool casts_to_f32(const Api& api, const Environment* environment, SessionOptions* options,
                  std::span<const std::uint8_t> probe) {
  constexpr int kOnlyFatal = 4;
  TemporaryFolder folder;
  const std::string prepared = folder.path() / "prepared.onnx";
  api.check(api.SetOptimizedModelFilePath(options, prepared.c_str()));
  api.check(api.SetSessionGraphOptimizationLevel(options, 0));
  api.check(api.SetSessionLogSeverityLevel(options, kOnlyFatal));
  try {
    api.make(api.ReleaseSession, api.CreateSessionFromArray, environment, probe.data(),
             probe.size(), options);
  } catch (const Error&) {
    return false;  // Some kernels must have their weights. The model's own type then stands.
  }
  const Model model = read_model(prepared);
  return std::ranges::count(model.subgraphs.front().operators, "Cast", &Operator::type) != 0;
}

}  // namespace nnlap::ort
