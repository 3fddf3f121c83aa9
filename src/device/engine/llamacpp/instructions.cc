#include "device/engine/llamacpp/instructions.h"

#ifdef __aarch64__
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

#include <algorithm>

#include "core/base/text.h"

namespace nnlap::llamacpp {
namespace {

struct GgmlFeature {
  const char* name;  // Null ends the list.
  const char* value;
};

// Those of this CPU for which ggml has much faster kernels.
std::vector<std::string> instructions_that_matter() {
  std::vector<std::string> names;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) names.emplace_back("AVX2");
  if (__builtin_cpu_supports("avx512bw")) names.emplace_back("AVX512");
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDHP) != 0) names.emplace_back("FP16_VA");
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) names.emplace_back("DOTPROD");
  if ((getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0) names.emplace_back("MATMUL_INT8");
#endif
  return names;
}

bool names_instructions(std::string_view feature) {
  constexpr std::string_view kOthers =
      "ACCELERATE CPU_HBM KLEIDIAI LLAMAFILE OPENMP REPACK RVV_VLEN SVE_CNT";
  return std::ranges::count(tokens(kOthers), feature) == 0;
}

}  // namespace

CpuFeatures read_cpu_features(const Api& api) {
  CpuFeatures features;
  const auto list = api.of_cpu_backend<GgmlFeature*(GgmlBackend*)>("ggml_backend_get_features");
  for (const GgmlFeature* feature = list(api.cpu_backend()); feature->name != nullptr; ++feature) {
    (names_instructions(feature->name) ? features.instructions : features.others)
        .emplace_back(feature->name);
  }
  for (std::string& name : instructions_that_matter()) {
    if (std::ranges::count(features.instructions, name) == 0)
      features.unused_instructions.push_back(std::move(name));
  }
  return features;
}

}  // namespace nnlap::llamacpp
