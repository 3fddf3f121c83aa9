#pragma once

#include <optional>
#include <string>

#include "core/plan/engine_facts.h"
#include "device/engine/litert/api.h"

namespace nnlap::litert {

// What the accelerators for this hardware took. Nothing from a release that does not tell.
std::optional<Delegation> read_delegation(const SharedLibrary& library, CompiledModel* compiled,
                                          int hardware);

// What the interpreter has reported, for a model that was compiled to keep it.
std::string read_reports(const SharedLibrary& library, CompiledModel* compiled);

// From those reports, each kind of operator that the GPU refused, with its reason.
std::vector<std::string> refusals_in(std::string_view reports);

}  // namespace nnlap::litert
