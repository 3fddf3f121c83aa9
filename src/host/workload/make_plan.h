#pragma once

#include <optional>

#include "core/base/notices.h"
#include "core/plan/engine_facts.h"
#include "core/plan/plan.h"
#include "host/workload/workload.h"

namespace nnlap {

struct LoadedPlan {
  Plan plan;
  std::optional<Compilation> compilation;
};

// Whether the engine reads the workload's files, as they are or rewritten or compiled.
bool can_take(const EngineFacts& engine, const Workload& workload);

// As `can_take`, but without compiling, which takes too long for an engine to be chosen unasked.
bool opens_uncompiled(const EngineFacts& engine, const Workload& workload);

// The whole workload on `target.backend`, in files that its engine opens, which are rewritten or
// compiled if need be. `can_take` must hold.
LoadedPlan make_plan(const Workload& workload, const EngineFacts& engine,
                     const CompileTarget& target, Notices& notices);

// Gives each cut of the workload's one model the format that its engine opens, and compiles it if
// need be. The target's backend is not used.
LoadedPlan fit_cuts(Plan plan, const Workload& workload, std::span<const EngineFacts> engines,
                    CompileTarget target, Notices& notices);

}  // namespace nnlap
