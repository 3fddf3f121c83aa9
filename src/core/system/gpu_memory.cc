#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "core/base/error.h"
#include "core/base/shared_library.h"
#include "core/base/text.h"
#include "core/system/adapters.h"
#include "core/system/sysfs.h"

namespace nnlap {
namespace {

struct NvmlProcess {
  static constexpr std::uint64_t kUnknown = std::numeric_limits<std::uint64_t>::max();

  unsigned id;
  std::uint64_t bytes;
  std::array<unsigned, 2> instance;
};

struct Nvml {
  SharedLibrary library{"libnvidia-ml.so.1"};
  NNLAP_IMPORT(nvmlInit_v2, int());
  NNLAP_IMPORT(nvmlDeviceGetHandleByIndex_v2, int(unsigned, void**));
  NNLAP_IMPORT(nvmlDeviceGetComputeRunningProcesses_v3, int(void*, unsigned*, NvmlProcess*));
  NNLAP_IMPORT(nvmlDeviceGetGraphicsRunningProcesses_v3, int(void*, unsigned*, NvmlProcess*));

  // A process may be in both lists, with the same memory.
  std::uint64_t own_bytes_on(void* device) const {
    std::uint64_t most = 0;
    for (auto* const list :
         {nvmlDeviceGetComputeRunningProcesses_v3, nvmlDeviceGetGraphicsRunningProcesses_v3}) {
      std::array<NvmlProcess, 512> processes{};
      unsigned count = processes.size();
      if (list(device, &count, processes.data()) != 0) continue;
      for (const NvmlProcess& process : std::span(processes).first(count)) {
        if (process.id == static_cast<unsigned>(getpid()) && process.bytes != NvmlProcess::kUnknown)
          most = std::max(most, process.bytes);
      }
    }
    return most;
  }
};

std::optional<std::int64_t> nvidia_memory_kb() {
  try {
    const Nvml nvml;
    if (nvml.nvmlInit_v2() != 0) return std::nullopt;
    std::uint64_t bytes = 0;
    void* device = nullptr;
    for (unsigned i = 0; nvml.nvmlDeviceGetHandleByIndex_v2(i, &device) == 0; ++i)
      bytes += nvml.own_bytes_on(device);
    return bytes == 0 ? std::nullopt : std::optional<std::int64_t>(bytes / 1024);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// A row has a process's name, its id and its kilobytes. The name may be a hash, or the loader's.
std::optional<std::int64_t> mali_memory_kb() {
  const std::string text = read_sysfs("kernel/debug/mali0/gpu_memory").value_or("");
  for (const std::string_view line : tokens(text, "\n")) {
    const auto fields = tokens(line);
    if (fields.size() >= 3 && parse_integer(fields[1]) == getpid()) return parse_integer(fields[2]);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::int64_t> read_gpu_memory_kb() {
  const auto mali = mali_memory_kb();
  return mali ? mali : nvidia_memory_kb();
}

}  // namespace nnlap
