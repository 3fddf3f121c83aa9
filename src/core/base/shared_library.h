#pragma once

#include <string>
#include <type_traits>

namespace nnlap {

// A library loaded at run time. It is never unloaded: engines leave threads and exit handlers
// behind that would outlive their code.
class SharedLibrary {
 public:
  // kGlobal lets libraries that are loaded later use this one's symbols.
  enum class Scope : bool { kLocal, kGlobal };

  explicit SharedLibrary(std::string path, Scope scope = Scope::kLocal);

  const std::string& path() const { return path_; }

  // Null if the library does not export `name`.
  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

  template <typename Function>
  Function* require(const char* name) const {
    return reinterpret_cast<Function*>(required_address_of(name));
  }

 private:
  void* address_of(const char* name) const;
  void* required_address_of(const char* name) const;

  std::string path_;
  void* handle_;
};

// Declares a member that holds a library's function of the same name. The enclosing class must
// have a SharedLibrary named `library` above it.
#define NNLAP_IMPORT(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = library.require<__VA_ARGS__>(#name)

}  // namespace nnlap
