#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/base/shared_library.h"

// The calls and layouts of libLiteRt.so that nnlap uses. The wheel has no headers.
namespace nnlap::litert {

struct Environment;
struct Model;
struct Signature;
struct Options;
struct OpaqueOptions;
struct CompiledModel;
struct TensorBuffer;
struct Requirements;
struct Accelerator;
struct Metrics;
struct AcceleratorMetrics;

using Status = int;

inline constexpr int kCpuAccelerator = 1;
inline constexpr int kGpuAccelerator = 2;
inline constexpr int kNpuAccelerator = 4;
inline constexpr std::size_t kMostRank = 8;

struct EnvironmentOption {
  enum Tag : int {  // NOLINT(performance-enum-size)
    kCompilerPluginFolder = 0,
    kDispatchLibraryFolder = 1,
    kRuntimeFolder = 22,
    kAccelerators = 24,
    kLogLevel = 25
  };
  static constexpr int kInteger = 2;
  static constexpr int kString = 8;

  EnvironmentOption(Tag name, std::int64_t number) : tag(name), type(kInteger), value(number) {}
  EnvironmentOption(Tag name, const char* text)
      : tag(name), type(kString), value(reinterpret_cast<std::intptr_t>(text)) {}

  Tag tag;
  alignas(8) int type;
  std::int64_t value;
};
static_assert(sizeof(EnvironmentOption) == 24);

struct Layout {
  unsigned rank : 7 = 0;
  unsigned has_strides : 1 = 0;
  std::array<std::int32_t, kMostRank> dimensions{};
  std::array<std::uint32_t, kMostRank> strides{};
};
static_assert(sizeof(Layout) == 68);

struct TensorType {
  int element_type = 0;
  Layout layout;
};

struct Api {
  using size_t = std::size_t;

  SharedLibrary library;

  // Never called. It came with the release that gave LiteRtCreateModelFromFile its first argument.
  NNLAP_IMPORT(LiteRtCreateModelFromFd, void());

  NNLAP_IMPORT(LiteRtCreateEnvironment, Status(int, const EnvironmentOption*, Environment**));
  NNLAP_IMPORT(LiteRtDestroyEnvironment, void(Environment*));

  NNLAP_IMPORT(LiteRtCreateModelFromFile, Status(Environment*, const char*, Model**));
  NNLAP_IMPORT(LiteRtCreateModelFromBuffer, Status(Environment*, const void*, size_t, Model**));
  NNLAP_IMPORT(LiteRtDestroyModel, void(Model*));
  NNLAP_IMPORT(LiteRtGetNumModelSignatures, Status(Model*, size_t*));
  NNLAP_IMPORT(LiteRtGetModelSignature, Status(Model*, size_t, Signature**));
  NNLAP_IMPORT(LiteRtGetSignatureKey, Status(Signature*, const char**));
  NNLAP_IMPORT(LiteRtGetSignatureInputName, Status(Signature*, size_t, const char**));
  NNLAP_IMPORT(LiteRtGetSignatureOutputName, Status(Signature*, size_t, const char**));
  NNLAP_IMPORT(LiteRtGetSignatureInputTensorByIndex, Status(Signature*, size_t, void**));
  NNLAP_IMPORT(LiteRtGetSignatureOutputTensorByIndex, Status(Signature*, size_t, void**));

  NNLAP_IMPORT(LiteRtCreateOptions, Status(Options**));
  NNLAP_IMPORT(LiteRtDestroyOptions, void(Options*));
  NNLAP_IMPORT(LiteRtSetOptionsHardwareAccelerators, Status(Options*, int));
  NNLAP_IMPORT(LiteRtCreateOpaqueOptions,
               Status(const char*, void*, void (*)(void*), OpaqueOptions**));
  NNLAP_IMPORT(LiteRtAddOpaqueOptions, Status(Options*, OpaqueOptions*));

  NNLAP_IMPORT(LiteRtCreateCompiledModel, Status(Environment*, Model*, Options*, CompiledModel**));
  NNLAP_IMPORT(LiteRtDestroyCompiledModel, void(CompiledModel*));
  NNLAP_IMPORT(LiteRtCompiledModelResizeInputTensorNonStrict,
               Status(CompiledModel*, size_t, size_t, const int*, size_t));
  NNLAP_IMPORT(LiteRtGetCompiledModelOutputTensorLayouts,
               Status(CompiledModel*, size_t, size_t, Layout*, bool));
  NNLAP_IMPORT(LiteRtRunCompiledModel,
               Status(CompiledModel*, size_t, size_t, TensorBuffer**, size_t, TensorBuffer**));

  NNLAP_IMPORT(LiteRtCreateTensorBufferFromHostMemory,
               Status(const TensorType*, void*, size_t, void (*)(void*), TensorBuffer**));
  NNLAP_IMPORT(LiteRtDestroyTensorBuffer, void(TensorBuffer*));

  NNLAP_IMPORT(LiteRtGetNumAccelerators, Status(Environment*, size_t*));
  NNLAP_IMPORT(LiteRtGetAccelerator, Status(Environment*, size_t, Accelerator**));
  NNLAP_IMPORT(LiteRtGetAcceleratorName, Status(Accelerator*, const char**));
  NNLAP_IMPORT(LiteRtGetAcceleratorHardwareSupport, Status(Accelerator*, int*));

  NNLAP_IMPORT(LiteRtGetCompiledModelInputBufferRequirements,
               Status(CompiledModel*, size_t, size_t, Requirements**));
  NNLAP_IMPORT(LiteRtGetCompiledModelOutputBufferRequirements,
               Status(CompiledModel*, size_t, size_t, Requirements**));
  NNLAP_IMPORT(LiteRtGetTensorBufferRequirementsSupportedTensorBufferType,
               Status(Requirements*, int, int*));
  NNLAP_IMPORT(LiteRtCreateManagedTensorBufferFromRequirements,
               Status(Environment*, const TensorType*, Requirements*, TensorBuffer**));
  NNLAP_IMPORT(LiteRtGetTensorBufferPackedSize, Status(TensorBuffer*, size_t*));
  NNLAP_IMPORT(LiteRtLockTensorBuffer, Status(TensorBuffer*, void**, int));
  NNLAP_IMPORT(LiteRtUnlockTensorBuffer, Status(TensorBuffer*));
};

// Throws unless `status` is success. LiteRT gives the details only on stderr.
void check(Status status, const char* action);

}  // namespace nnlap::litert
