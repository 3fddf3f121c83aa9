#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/plan/backend_spec.h"

// LiteRT has two interfaces to the same CPU kernels. CompiledModel serves the variants xnnpack,
// builtin and reference. The classic Interpreter, litert:interpreter, runs models that
// CompiledModel refuses; its set.kernels takes the names of those three variants.
namespace nnlap {

inline constexpr const char* kLiteRt = "litert";
inline constexpr const char* kInterpreterVariant = "interpreter";
inline constexpr const char* kKernelsKey = "kernels";
inline constexpr const char* kDelegatePathKey = "delegate_path";
inline constexpr std::string_view kDelegateOptionPrefix = "delegate.";
inline constexpr std::array<std::string_view, 3> kLiteRtKernels{"xnnpack", "builtin", "reference"};

// The refusal that a model's graph foretells.
inline constexpr const char* kVariableTensors = "it has variable tensors";

inline bool is_interpreter(const BackendSpec& spec) {
  return spec.engine == kLiteRt && spec.variant == kInterpreterVariant;
}

// Whether the variant is one of CompiledModel's for the CPU.
inline bool has_interpreter_twin(const BackendSpec& spec) {
  return spec.engine == kLiteRt && std::ranges::count(kLiteRtKernels, spec.variant) != 0;
}

// The same kernels, on the Interpreter.
inline BackendSpec interpreter_twin(BackendSpec spec) {
  if (spec.variant != kLiteRtKernels.front()) spec.settings.emplace(kKernelsKey, spec.variant);
  spec.variant = kInterpreterVariant;
  return spec;
}

// For the wheel's Interpreter, lib= may name a Python, which is then the device's own.
inline bool names_a_python(std::string_view library) {
  return library.substr(library.rfind('/') + 1).starts_with("python");
}

// Whether the settings are ones that only the Interpreter takes.
inline bool has_interpreter_settings(const BackendSpec& spec) {
  return spec.settings.contains(kDelegatePathKey) || spec.settings.contains(kKernelsKey);
}

// Whether CompiledModel itself reported the failure, so that the Interpreter may fare better. A
// crash, a hang or a lack of memory would only happen again.
inline bool is_compiled_model_failure(const Error& error) {
  constexpr std::array kMarks{"LiteRT could not", "LiteRT cannot", "beyond LiteRT's",
                              "tensors with LiteRT", "outgrew its buffer"};
  return error.fault() == Fault::kEngine && std::ranges::any_of(kMarks, [&](const char* mark) {
           return contains(error.message(), mark);
         });
}

// What in a model made CompiledModel fail, if that is a known limit of it; or empty.
inline std::string compiled_model_limit_in(const Error& error) {
  const std::string& message = error.message();
  if (contains(message, "Variable tensors")) return kVariableTensors;
  if (contains(message, "Intermediate tensors")) return "it has intermediate tensors";
  if (contains(message, "custom allocation for output") || contains(message, "cannot hand over"))
    return "an output is resized as it runs";
  return {};
}

// Completes "CompiledModel refuses this model, since".
inline std::string refusal_in(const Error& failure) {
  const std::string limit = compiled_model_limit_in(failure);
  return limit.empty() ? "it fails on it, as -b litert:xnnpack shows" : limit;
}

}  // namespace nnlap
