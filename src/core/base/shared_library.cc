#include "core/base/shared_library.h"

#include <dlfcn.h>

#include "core/base/error.h"

namespace nnlap {

// Lazy binding, because makers' builds leave symbols undefined that they never call.
SharedLibrary::SharedLibrary(std::string path, Scope scope)
    : path_(std::move(path)),
      handle_(
          dlopen(path_.c_str(), RTLD_LAZY | (scope == Scope::kGlobal ? RTLD_GLOBAL : RTLD_LOCAL))) {
  if (handle_ == nullptr) throw engine_error("cannot load {}", dlerror());
}

void* SharedLibrary::address_of(const char* name) const { return dlsym(handle_, name); }

void* SharedLibrary::required_address_of(const char* name) const {
  void* const address = address_of(name);
  if (address == nullptr) {
    throw engine_error("{} does not export {}, so it is another library or too old a version",
                       path_, name);
  }
  return address;
}

}  // namespace nnlap
