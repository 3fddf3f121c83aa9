#include "device/engine/ort/api.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap::ort {
namespace {

// The oldest table that has every slot used.
constexpr std::uint32_t kTableVersion = 10;

struct Entry {
  void* const* (*table)(std::uint32_t version);
  const char* (*version)();
};

const Entry& entry_of(const SharedLibrary& library) {
  return *library.require<const Entry*()>("OrtGetApiBase")();
}

}  // namespace

CallTable::CallTable(const SharedLibrary& library, std::uint32_t version)
    : table_(entry_of(library).table(version)) {
  if (table_ == nullptr)
    throw engine_error("{} is too old: this needs release 1.{}", library.path(), version);
}

Api::Api(const SharedLibrary& library) : CallTable(library, kTableVersion) {}

void Api::fail(Status* status) const {
  const Handle<Status> owned(status, ReleaseStatus);
  throw engine_error("ONNX Runtime says: {}", trim(GetErrorMessage(status)));
}

std::string version_of(const SharedLibrary& library) { return entry_of(library).version(); }

std::pair<int, Shape> type_and_shape(const Api& api, const Value* value) {
  const auto info = api.make(api.ReleaseTensorTypeAndShapeInfo, api.GetTensorTypeAndShape, value);
  int code = 0;
  std::size_t rank = 0;
  api.check(api.GetTensorElementType(info.get(), &code));
  api.check(api.GetDimensionsCount(info.get(), &rank));
  Shape shape(rank);
  api.check(api.GetDimensions(info.get(), shape.data(), rank));
  return {code, shape};
}

}  // namespace nnlap::ort
