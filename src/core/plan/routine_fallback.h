#pragma once

namespace nnlap {

// A key of EffectiveSettings::details. An engine sets it if all that its delegate left is what it
// leaves of any such model. A user can do nothing about that, and so gets no warning.
inline constexpr const char* kRoutineFallback = "routine_fallback";

}  // namespace nnlap
