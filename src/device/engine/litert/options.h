#pragma once

#include <map>
#include <string>

#include "core/base/handle.h"
#include "core/plan/plan.h"
#include "device/engine/litert/api.h"

namespace nnlap::litert {

// The settings that are the environment's.
inline constexpr const char* kDispatchFolder = "dispatch_dir";
inline constexpr const char* kCompilerFolder = "compiler_plugin_dir";

// One of LiteRT's accelerator bits.
int hardware_of(const BackendSpec& spec);

// The options with which to compile a segment. With `keep_reports`, what the interpreter has to say
// goes to read_reports instead of stderr.
Handle<Options> make_options(const Api& api, const Segment& segment, bool has_other_signatures,
                             bool keep_reports);

// By LiteRT's names. The CPU's stand alone, and any other's follow their group's name and a dot.
std::map<std::string, std::string> native_options(const BackendSpec& spec);

// Refuses a setting that LiteRT would ignore, or that contradicts the rest of the spec.
void require_known_settings(const BackendSpec& spec);

// Whether the spec asks for floats to be computed in 16 bits.
bool asks_for_half_precision(const BackendSpec& spec);

}  // namespace nnlap::litert
