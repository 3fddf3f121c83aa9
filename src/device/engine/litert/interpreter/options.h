#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/base/handle.h"
#include "core/plan/backend_spec.h"
#include "device/engine/litert/interpreter/abi.h"

namespace nnlap::litert::classic {

// kDefault is XNNPACK where the library has it.
enum class Kernels : std::uint8_t { kDefault, kXnnpack, kBuiltin, kReference };

struct InterpreterOptions {
  Kernels kernels = Kernels::kDefault;
  int threads = 1;
  std::string delegate_path;  // Empty if there is no external delegate.
  std::map<std::string, std::string> delegate_options;
  // The type in which the delegate computes floats. No delegate tells, so this is the user's word,
  // except where its options are known.
  std::optional<ElementType> delegate_float_type;

  // Refuses an unknown setting. Any variant but the Interpreter's own names the kernels.
  static InterpreterOptions of(const BackendSpec& spec);

  std::string delegate_name() const;
};

// A new instance of the external delegate; null if there is none.
Handle<Delegate> make_external_delegate(const InterpreterOptions& options);

}  // namespace nnlap::litert::classic
