#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "core/base/handle.h"
#include "core/base/shared_library.h"
#include "core/tensor/shape.h"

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
struct Allocator;
struct ProviderDevice;
struct ProviderOptions;
struct Hardware;
struct KeyValuePairs;
struct AssignedGraph;
struct AssignedNode;

class CallTable {
 protected:
  using size_t = std::size_t;
  using Name = const char*;

  CallTable(const SharedLibrary& library, std::uint32_t version);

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

 private:
  void* const* table_;
};

// What every session needs.
class Api : CallTable {
 public:
  explicit Api(const SharedLibrary& library);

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
  Call<SessionOptions*, Name> SetOptimizedModelFilePath = slot(11);
  Call<SessionOptions*, Name> EnableProfiling = slot(14);
  Call<SessionOptions*, int> SetSessionLogSeverityLevel = slot(22);
  Call<SessionOptions*, int> SetSessionGraphOptimizationLevel = slot(23);
  Call<SessionOptions*, int> SetIntraOpNumThreads = slot(24);
  Call<SessionOptions*, int> SetInterOpNumThreads = slot(25);
  Call<SessionOptions*, Name, void**> RegisterCustomOpsLibrary = slot(29);
  Call<const InferenceSession*, size_t*> SessionGetInputCount = slot(30);
  Call<const InferenceSession*, size_t, void*, char**> SessionGetInputName = slot(36);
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
  Call<const Value*, int*> GetValueType = slot(67);
  Call<int, int, MemoryInfo**> CreateCpuMemoryInfo = slot(69);
  Call<void*, void*> AllocatorFree = slot(76);
  Call<void**> GetAllocatorWithDefaultOptions = slot(78);
  Call<const Value*, int, void*, Value**> GetValue = slot(80);
  Call<const Value*, size_t*> GetValueCount = slot(81);
  Call<const Value* const*, size_t, int, Value**> CreateValue = slot(82);
  Release<Environment> ReleaseEnv = slot(92);
  Release<Status> ReleaseStatus = slot(93);
  Release<MemoryInfo> ReleaseMemoryInfo = slot(94);
  Release<InferenceSession> ReleaseSession = slot(95);
  Release<Value> ReleaseValue = slot(96);
  Release<TypeAndShape> ReleaseTensorTypeAndShapeInfo = slot(99);
  Release<SessionOptions> ReleaseSessionOptions = slot(100);
  Call<InferenceSession*, void*, char**> SessionEndProfiling = slot(110);
  Call<SessionOptions*, Name, std::int64_t> AddFreeDimensionOverrideByName = slot(124);
  Call<char***, int*> GetAvailableProviders = slot(125);
  Call<char**, int> ReleaseAvailableProviders = slot(126);
  Call<SessionOptions*, Name, Name> AddSessionConfigEntry = slot(130);
  Call<const Value*, int*> HasValue = slot(192);

  // Calls `create` with the arguments and a place for its result, and takes that.
  template <typename T, typename Create, typename... Args>
  Handle<T> make(Release<T> release, Create create, Args... args) const {
    return Handle<T>::make(release, [&](T** out) { check(create(args..., out)); });
  }

 private:
  [[noreturn]] void fail(Status* status) const;
};

// What other execution providers need, which only release 1.24 and later have.
class ProviderApi : CallTable {
 public:
  explicit ProviderApi(const SharedLibrary& library) : CallTable(library, 24) {}

  // SessionOptionsAppendExecutionProvider_NAME, with _V2 where there is one, and then the calls
  // that create, update and release its NAMEProviderOptions.
  struct OwnCalls {
    Call<SessionOptions*, const ProviderOptions*> append;
    Call<ProviderOptions**> create;
    Call<ProviderOptions*, const Name*, const Name*, size_t> update;
    Release<ProviderOptions> release;
  };
  OwnCalls tensorrt{slot(170), slot(171), slot(172), slot(174)};
  OwnCalls cuda{slot(204), slot(205), slot(206), slot(208)};
  OwnCalls cann{slot(220), slot(221), slot(222), slot(224)};
  OwnCalls dnnl{slot(239), slot(240), slot(241), slot(243)};

  Call<const InferenceSession*, const MemoryInfo*, Allocator**> CreateAllocator = slot(131);
  Release<Allocator> ReleaseAllocator = slot(132);
  Call<SessionOptions*, Name, const Name*, const Name*, size_t>
      SessionOptionsAppendExecutionProvider = slot(216);
  void (*MemoryInfoGetDeviceType)(const MemoryInfo*, int*) = slot(225);
  Name (*GetKeyValue)(const KeyValuePairs*, Name) = slot(297);
  Call<Environment*, Name, Name> RegisterExecutionProviderLibrary = slot(301);
  Call<const Environment*, const ProviderDevice* const**, size_t*> GetEpDevices = slot(303);
  Call<SessionOptions*, Environment*, const ProviderDevice* const*, size_t, const Name*,
       const Name*, size_t>
      SessionOptionsAppendExecutionProvider_V2 = slot(304);
  int (*HardwareDevice_Type)(const Hardware*) = slot(307);
  Name (*HardwareDevice_Vendor)(const Hardware*) = slot(309);
  const KeyValuePairs* (*HardwareDevice_Metadata)(const Hardware*) = slot(311);
  Name (*EpDevice_EpName)(const ProviderDevice*) = slot(312);
  const Hardware* (*EpDevice_Device)(const ProviderDevice*) = slot(316);
  Call<const InferenceSession*, const MemoryInfo**, size_t> SessionGetMemoryInfoForInputs =
      slot(380);
  Call<const InferenceSession*, const MemoryInfo**, size_t> SessionGetMemoryInfoForOutputs =
      slot(381);
  Call<const Environment*, const Value* const*, Value* const*, void*, size_t> CopyTensors =
      slot(386);
  Call<const InferenceSession*, const AssignedGraph* const**, size_t*>
      Session_GetEpGraphAssignmentInfo = slot(407);
  Call<const AssignedGraph*, Name*> EpAssignedSubgraph_GetEpName = slot(408);
  Call<const AssignedGraph*, const AssignedNode* const**, size_t*> EpAssignedSubgraph_GetNodes =
      slot(409);
  Call<const AssignedNode*, Name*> EpAssignedNode_GetOperatorType = slot(412);
};

std::string version_of(const SharedLibrary& library);

// A tensor's, with the type as ONNX numbers it.
std::pair<int, Shape> type_and_shape(const Api& api, const Value* value);

}  // namespace nnlap::ort
