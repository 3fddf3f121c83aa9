#pragma once

#include "host/planner/field.h"

namespace nnlap {

// A setting whose trial takes less than this share of the best time so far stays on while the next
// ones are tried. If it is that far ahead of the leader, it goes to the final race.
inline constexpr double kSettingAhead = 0.96;

// Tries each tunable (core/plan/tunables.h) on the leader and on any engine close behind it, and
// LiteRT's Interpreter in place of CompiledModel, as far as the budget goes beyond `afterwards`.
// Backends that the user has given settings are left as they are.
std::vector<SettingTrial> try_settings(Field& field, Nanoseconds afterwards);

}  // namespace nnlap
