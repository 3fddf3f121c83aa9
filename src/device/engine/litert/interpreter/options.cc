#include "device/engine/litert/interpreter/options.h"

#include <filesystem>
#include <vector>

#include "core/base/shared_library.h"
#include "core/plan/litert_interpreter.h"

namespace nnlap::litert::classic {
namespace {

Kernels kernels_named(std::string_view name) {
  if (name == "xnnpack") return Kernels::kXnnpack;
  if (name == "builtin") return Kernels::kBuiltin;
  if (name == "reference") return Kernels::kReference;
  throw usage_error("set.{} must be xnnpack, builtin or reference, not '{}'", kKernelsKey, name);
}

// Qualcomm's HTP has no f32.
bool is_on_qualcomms_htp(const InterpreterOptions& options) {
  const auto backend = options.delegate_options.find("backend_type");
  return contains(lowercase(options.delegate_name()), "qnn") &&
         backend != options.delegate_options.end() && lowercase(backend->second) == "htp";
}

// A plug-in's way to report has no room for a pointer of ours.
std::string& complaints_of_delegate() {
  thread_local std::string complaints;
  return complaints;
}

}  // namespace

InterpreterOptions InterpreterOptions::of(const BackendSpec& spec) {
  InterpreterOptions options;
  if (!is_interpreter(spec)) options.kernels = kernels_named(spec.variant);
  for (const auto& [key, value] : spec.settings) {
    if (key == kKernelsKey && is_interpreter(spec)) {
      options.kernels = kernels_named(value);
    } else if (key == kDelegatePathKey && is_interpreter(spec)) {
      // The loader would not look for a bare name in the current folder.
      std::error_code absent;
      const bool is_here = std::filesystem::is_regular_file(value, absent);
      options.delegate_path = is_here ? std::filesystem::absolute(value).string() : value;
    } else if (key.starts_with(kDelegateOptionPrefix)) {
      options.delegate_options[key.substr(kDelegateOptionPrefix.size())] = value;
    } else {
      throw usage_error("LiteRT's Interpreter has no setting '{}' here", key)
          .with_hint(
              "litert:interpreter takes set.kernels, set.delegate_path and set.delegate.KEY");
    }
  }
  options.threads = options.kernels == Kernels::kReference ? 1 : spec.thread_count();
  if (!options.delegate_path.empty()) {
    options.delegate_float_type = is_on_qualcomms_htp(options) ? ElementType::kF16 : spec.precision;
  } else if (!options.delegate_options.empty()) {
    throw usage_error("set.{}{} is an option for a delegate, and none is named",
                      kDelegateOptionPrefix, options.delegate_options.begin()->first)
        .with_hint("name its library with set.delegate_path=FILE");
  }
  return options;
}

std::string InterpreterOptions::delegate_name() const {
  return std::filesystem::path(delegate_path).filename();
}

Handle<Delegate> make_external_delegate(const InterpreterOptions& options) {
  if (options.delegate_path.empty()) return {};
  using Report = void(const char*);
  using Create = Delegate*(const char* const*, const char* const*, std::size_t, Report*);
  const SharedLibrary library(options.delegate_path);
  auto* const create = library.find<Create>("tflite_plugin_create_delegate");
  if (create == nullptr) {
    throw engine_error("{} is no external delegate: it lacks tflite_plugin_create_delegate",
                       options.delegate_path);
  }
  auto* const destroy = library.require<void(Delegate*)>("tflite_plugin_destroy_delegate");

  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : options.delegate_options) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  complaints_of_delegate().clear();
  Delegate* const delegate = create(keys.data(), values.data(), keys.size(), [](const char* text) {
    complaints_of_delegate().append("\n").append(trim(text));
  });
  if (delegate == nullptr) {
    throw engine_error("the delegate {} did not start{}", options.delegate_name(),
                       complaints_of_delegate())
        .with_hint("check its options, and that its hardware and driver are there");
  }
  return {delegate, destroy};
}

}  // namespace nnlap::litert::classic
