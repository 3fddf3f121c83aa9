#pragma once

#include <memory>

namespace nnlap {

// Sole owner of a C library's object. The function that releases it is a value, because engines'
// functions are found only at run time.
template <typename T>
class Handle {
 public:
  using Release = void (*)(T*);

  Handle() = default;
  Handle(T* object, Release release) : object_(object, release) {}

  // Takes what `create` writes through its `T**` argument.
  template <typename Create>
  static Handle make(Release release, const Create& create) {
    T* object = nullptr;
    create(&object);
    return Handle(object, release);
  }

  T* get() const { return object_.get(); }
  explicit operator bool() const { return object_ != nullptr; }

  // For when the library has released the object in some other call.
  void abandon() { static_cast<void>(object_.release()); }

 private:
  std::unique_ptr<T, Release> object_{nullptr, nullptr};
};

}  // namespace nnlap
