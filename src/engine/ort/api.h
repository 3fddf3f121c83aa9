#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/handle.h"
#include "base/shared_library.h"

// The calls of ONNX Runtime that nnlap uses. The wheel has no headers. The library hands out a
// table of functions that only ever grows, so a call is known by its slot.
namespace nnlap::ort {

struct Status;
struct Environment;
struct SessionOptions;
struct InferenceSession;
struct MemoryInfo;
struct Value;
struct TypeAndShape;

class Api {
  using size_t = std::size_t;
  using Name = const char*;

  // Stands first, because the members below are read from it.
  void* const* table_;
  std::string version_;

  template <typename... Args>
  using Call = Status* (*)(Args...);
  template <typename T>
  using Release = void (*)(T*);

  // Converts to whichever function pointer it initialises.
  struct Slot {
    void* address;

    template <typename Function>
    operator Function*() const {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Function*>(address);
    }
  };
  Slot slot(size_t index) const { return {table_[index]}; }

 public:
  explicit Api(const SharedLibrary& library);

  const std::string& version() const { return version_; }

  // Throws if `status` is an error, in ONNX Runtime's own words.
  void check(Status* status) const {
    if (status != nullptr) fail(status);
  }

  Name (*GetErrorMessage)(const Status*) = slot(2);
  Call<int, Name, Environment**> CreateEnv = slot(3);
  Call<const Environment*> DisableTelemetryEvents = slot(6);
  Call<const Environment*, Name, const SessionOptions*, InferenceSession**> CreateSession = slot(7);
  Call<const Environment*, const void*, size_t, const SessionOptions*, InferenceSession**>
      CreateSessionFromArray = slot(8);
  Call<InferenceSession*, const void*, const Name*, const Value* const*, size_t, const Name*,
       size_t, Value**>
      Run = slot(9);
  Call<SessionOptions**> CreateSessionOptions = slot(10);
  Call<SessionOptions*, Name> EnableProfiling = slot(14);
  Call<SessionOptions*, int> SetSessionGraphOptimizationLevel = slot(23);
  Call<SessionOptions*, int> SetIntraOpNumThreads = slot(24);
  Call<SessionOptions*, int> SetInterOpNumThreads = slot(25);
  Call<void*, const std::int64_t*, size_t, int, Value**> CreateTensorAsOrtValue = slot(48);
  Call<const MemoryInfo*, void*, size_t, const std::int64_t*, size_t, int, Value**>
      CreateTensorWithDataAsOrtValue = slot(49);
  Call<Value*, void**> GetTensorMutableData = slot(51);
  Call<Value*, const Name*, size_t> FillStringTensor = slot(52);
  Call<const Value*, size_t*> GetStringTensorDataLength = slot(53);
  Call<const Value*, void*, size_t, size_t*, size_t> GetStringTensorContent = slot(54);
  Call<const TypeAndShape*, int*> GetTensorElementType = slot(60);
  Call<const TypeAndShape*, size_t*> GetDimensionsCount = slot(61);
  Call<const TypeAndShape*, std::int64_t*, size_t> GetDimensions = slot(62);
  Call<const Value*, TypeAndShape**> GetTensorTypeAndShape = slot(65);
  Call<int, int, MemoryInfo**> CreateCpuMemoryInfo = slot(69);
  Call<void*, void*> AllocatorFree = slot(76);
  Call<void**> GetAllocatorWithDefaultOptions = slot(78);
  Release<Environment> ReleaseEnv = slot(92);
  Release<Status> ReleaseStatus = slot(93);
  Release<MemoryInfo> ReleaseMemoryInfo = slot(94);
  Release<InferenceSession> ReleaseSession = slot(95);
  Release<Value> ReleaseValue = slot(96);
  Release<TypeAndShape> ReleaseTensorTypeAndShapeInfo = slot(99);
  Release<SessionOptions> ReleaseSessionOptions = slot(100);
  Call<InferenceSession*, void*, char**> SessionEndProfiling = slot(110);
  Call<SessionOptions*, Name, std::int64_t> AddFreeDimensionOverrideByName = slot(124);
  Call<SessionOptions*, Name, Name> AddSessionConfigEntry = slot(130);

  // Calls `create` with the arguments and a place for its result, and takes that.
  template <typename T, typename Create, typename... Args>
  Handle<T> make(Release<T> release, Create create, Args... args) const {
    return Handle<T>::make(release, [&](T** out) { check(create(args..., out)); });
  }

 private:
  [[noreturn]] void fail(Status* status) const;
};

}  // namespace nnlap::ort
