#include "device/engine/ort/qnn.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>

#include "core/base/packages.h"

namespace nnlap::ort {

void offer_qnn_libraries(const std::filesystem::path& folder) {
  if (find_matches(folder, "libQnn*.so").empty()) return;
  // The NPU loads its own half from this list, unless the user has set another.
  const std::string for_npu =
      fmt::format("{};/vendor/dsp/cdsp;/vendor/lib/rfsa/adsp;/dsp", folder.string());
  setenv("ADSP_LIBRARY_PATH", for_npu.c_str(), 0);
  // The provider opens these by their bare names, which match a library that is loaded already.
  // Each finds its helpers beside itself. The provider tells of a failure if it needs that library.
  for (const char* name : {"libQnnSystem.so", "libQnnHtp.so", "libQnnGpu.so", "libQnnCpu.so"})
    dlopen((folder / name).c_str(), RTLD_LAZY | RTLD_LOCAL);
}

}  // namespace nnlap::ort
