#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/shared_library.h"

// llama.cpp takes the parameters of a model and of a context as structs, by value, and moves their
// fields from one build to the next. Nothing in the library tells their layout. So nnlap lists the
// layouts that it was tested with, and takes one only if the library's defaults fit it field by
// field. It then changes a few fields of those defaults, and leaves the rest as they came.
namespace nnlap::llamacpp {

// Named after a build that has it, the oldest first.
enum class Layout : std::uint8_t { kB7880, kB9222, kV0_7 };

// Refuses a library whose structs have any other layout.
Layout recognise_layout(const SharedLibrary& library, std::string_view version);

// Stands for either struct in a call. On x86-64 and arm64, a larger struct than the callee expects
// does no harm as the last argument.
struct alignas(void*) ParameterBytes {
  std::array<std::byte, 512> bytes;
};

class Parameters {
 public:
  enum class Of : std::uint8_t { kModel, kContext };

  // The library's defaults.
  Parameters(const SharedLibrary& library, Of subject, Layout layout);

  bool has(std::string_view field) const;
  void set(std::string_view field, std::int64_t value);
  void point(std::string_view field, const void* target);

  // Whether each field has its known default, and the library wrote nothing after the last.
  bool fit_their_layout() const;

  const ParameterBytes& bytes() const { return bytes_; }

 private:
  Of subject_;
  Layout layout_;
  ParameterBytes bytes_{};
};

}  // namespace nnlap::llamacpp
