#include "engine/ort/api.h"

#include "base/error.h"
#include "base/text.h"

namespace nnlap::ort {
namespace {

// The oldest table that has every slot used.
constexpr std::uint32_t kTableVersion = 5;

struct Entry {
  void* const* (*table)(std::uint32_t version);
  const char* (*version)();
};

const Entry& entry_of(const SharedLibrary& library) {
  return *library.require<const Entry*()>("OrtGetApiBase")();
}

void* const* table_of(const SharedLibrary& library) {
  void* const* const table = entry_of(library).table(kTableVersion);
  if (table == nullptr) throw engine_error("{} is too old a version", library.path());
  return table;
}

}  // namespace

Api::Api(const SharedLibrary& library)
    : table_(table_of(library)), version_(entry_of(library).version()) {}

void Api::fail(Status* status) const {
  const Handle<Status> owned(status, ReleaseStatus);
  throw engine_error("ONNX Runtime says: {}", trim(GetErrorMessage(status)));
}

}  // namespace nnlap::ort
