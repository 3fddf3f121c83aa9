#include "host/attribution/roofline.h"

#include <algorithm>

#include "host/attribution/kinship.h"

namespace nnlap {
namespace {

// A guess may be the kernel of a like operator with other tensors. OpenVINO's Subgraph stands for a
// chain of operators, with any amount of arithmetic.
bool only_streams(const OperatorTime& row) {
  return WorkKind(row.type).is_streaming() && row.mapping == Mapping::kExact &&
         row.kernels.size() == 1 && !row.kernels.front().starts_with("Subgraph");
}

}  // namespace

std::optional<double> time_at_roof(const OperatorTime& row, const Roofline& roofline) {
  if (!row.gigabytes_per_second() || (!row.multiply_accumulates && !only_streams(row)))
    return std::nullopt;
  return roofline.least_time(row.multiply_accumulates.value_or(0), *row.bytes);
}

void place_under(const Roofline& roofline, Profile& profile) {
  profile.roofline = roofline;
  for (OperatorTime& row : profile.operators) {
    const bool is_own_roof = row.multiply_accumulates ? row.operand_type == ElementType::kF32
                                                      : row.operand_type.has_value();
    if (const auto least = time_at_roof(row, roofline); least && is_own_roof)
      row.roofline_share = *least / row.time;
  }
}

}  // namespace nnlap
