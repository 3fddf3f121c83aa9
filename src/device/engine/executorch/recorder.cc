#include "device/engine/executorch/recorder.h"

#include <fmt/format.h>

#include <algorithm>

namespace nnlap::executorch {
namespace {

constexpr const char* kOwnKernel = "builtin";

}  // namespace

EtListener Recorder::listener() {
  return {
      [](void* self, const EtEvent* event) noexcept { static_cast<Recorder*>(self)->add(*event); },
      this};
}

KernelProfile Recorder::finish() {
  if (std::ranges::count(profile_.kernels, kOwnKernel, &Kernel::implementation) ==
      std::ssize(profile_.kernels)) {
    profile_.resolution = 1;
  } else {
    profile_.caveat = "XNNPACK's times are in whole microseconds, rounded down";
  }
  return std::move(profile_);
}

void Recorder::add(const EtEvent& event) {
  if (profile_.runs.empty()) return;
  // XNNPACK numbers its kernels of one name anew in each partition.
  const std::string key = fmt::format("{} {} {}", event.chain, event.instruction,
                                      event.inner_kernel != nullptr ? event.inner_kernel : "");
  profile_.runs.back().calls.push_back({kernels_.index_of(key, [&] { return describe(event); }),
                                        event.start, event.duration,
                                        event.inner_kernel == nullptr});
}

Kernel Recorder::describe(const EtEvent& event) {
  Kernel kernel;
  if (event.inner_kernel == nullptr) {
    const pte::Instruction& instruction = method_->chains.at(event.chain).at(event.instruction);
    kernel = {.type = instruction.name,
              .implementation = kOwnKernel,
              .fallback = instruction.kind == pte::Instruction::Kind::kKernel};
  } else {
    // As "Convolution (NHWC, F32) IGEMM #1".
    std::string_view name = event.inner_kernel;
    name = name.substr(0, name.rfind(" #"));
    kernel = {.type = std::string(name.substr(0, name.find(" ("))),
              .implementation = fmt::format("XNNPACK {}", name)};
  }
  kernel.name = fmt::format("{} #{}", kernel.type, ++counts_[kernel.type]);
  return kernel;
}

}  // namespace nnlap::executorch
