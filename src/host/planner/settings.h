#pragma once

#include "host/planner/field.h"

namespace nnlap {

// Tries each tunable (core/plan/tunables.h) on the leader and on any engine close behind it, and
// LiteRT's Interpreter in place of CompiledModel, as far as the budget goes beyond `afterwards`.
// Backends that the user has given settings are left as they are.
std::vector<SettingTrial> try_settings(Field& field, Nanoseconds afterwards);

}  // namespace nnlap
