#include "host/result/reading.h"

namespace nnlap::reading {
namespace {

OperatorTime read_operator_time(const Json& json) {
  OperatorTime row{.name = field(json, "name", text_of),
                   .type = field(json, "type", text_of),
                   .time = field(json, "time_ms", nanoseconds_of)};
  fill_name(json, "mapping", row.mapping, Mapping::kUnmapped);
  if (const auto index = detail(json, "index", count_in)) {
    row.place = {detail(json, "part", count_in).value_or(0),
                 detail(json, "graph", count_in).value_or(0), *index};
  }
  fill(json, "segment", row.segment);
  fill(json, "kernels", row.kernels);
  fill(json, "fused", row.fused);
  fill(json, "fallback", row.fallback);
  fill(json, "input_shapes", row.input_shapes);
  fill(json, "output_shapes", row.output_shapes);
  fill(json, "calls", row.calls);
  fill(json, "macs", row.multiply_accumulates);
  fill(json, "bytes", row.bytes);
  return row;
}

}  // namespace

std::optional<Profile> read_profile(const Json& json) {
  auto operators = optional_field(json, "operators", list_of(read_operator_time));
  if (!operators) return std::nullopt;
  Profile profile{*std::move(operators)};
  // The operators' shares need a whole, even where the file has no "run_ms".
  for (const OperatorTime& row : profile.operators) profile.run_time += row.time;
  const Json& pass = member(json, "profile");
  fill_time(pass, "run_ms", profile.run_time);
  fill(pass, "runs", profile.runs);
  fill(pass, "without_kernel", profile.without_kernel);
  profile.overhead = detail(pass, "overhead", read_ratio);
  return profile;
}

}  // namespace nnlap::reading
