#include "host/result/reading.h"

namespace nnlap::reading {
namespace {

OperatorTime read_operator_time(const Json& json, std::size_t rows) {
  OperatorTime row{.name = field(json, "name", text_of),
                   .type = field(json, "type", text_of),
                   .time = field(json, "time_ms", nanoseconds_of)};
  fill_name(json, "mapping", row.mapping, Mapping::kUnmapped);
  if (const auto index = detail(json, "index", count_in)) {
    row.place = {detail(json, "part", count_in).value_or(0),
                 detail(json, "graph", count_in).value_or(0), *index};
  }
  fill(json, "segment", row.segment);
  fill(json, "backend", row.backend);
  fill_time(json, "start_ms", row.start);
  row.after = detail(json, "after", list_of(index_below(rows, "operator")));
  fill(json, "kernels", row.kernels);
  fill(json, "fused", row.fused);
  fill(json, "fallback", row.fallback);
  fill(json, "input_shapes", row.input_shapes);
  fill(json, "output_shapes", row.output_shapes);
  fill(json, "calls", row.calls);
  fill(json, "macs", row.multiply_accumulates);
  fill(json, "bytes", row.bytes);
  fill(json, "roofline_share", row.roofline_share);
  return row;
}

Roofline read_roofline(const Json& json) {
  Roofline roofline{field(json, "gflops", number_of), field(json, "gb_per_second", number_of)};
  if (roofline.gigaflops <= 0 || roofline.gigabytes_per_second <= 0)
    throw usage_error("a roofline's rates must be above 0");
  fill(json, "threads", roofline.threads);
  return roofline;
}

// Advice of a kind that a later nnlap added is left out.
std::vector<Advice> read_advice(const Json& result, std::size_t rows) {
  const auto read = [&](const Json& json) -> std::optional<Advice> {
    const auto kind = named(text_in(json, "kind"), AdviceKind::kFasterElsewhere);
    if (!kind) return std::nullopt;
    return Advice{*kind, field(json, "message", text_of), field(json, "time_ms", nanoseconds_of),
                  details(json, "operators", index_below(rows, "operator"))};
  };
  std::vector<Advice> known;
  for (std::optional<Advice>& advice : details(result, "advice", read)) {
    if (advice) known.push_back(*std::move(advice));
  }
  return known;
}

}  // namespace

std::optional<Profile> read_profile(const Json& json) {
  const std::size_t rows = member(json, "operators").size();
  auto operators = optional_field(
      json, "operators", list_of([&](const Json& row) { return read_operator_time(row, rows); }));
  if (!operators) return std::nullopt;
  Profile profile{*std::move(operators)};
  // The operators' shares need a whole, even where the file has no "run_ms".
  for (const OperatorTime& row : profile.operators) profile.run_time += row.time;
  const Json& pass = member(json, "profile");
  fill_time(pass, "run_ms", profile.run_time);
  fill(pass, "runs", profile.runs);
  fill(pass, "without_kernel", profile.without_kernel);
  profile.overhead = detail(pass, "overhead", read_ratio);
  profile.resolution = detail(pass, "resolution_ms", nanoseconds_of).value_or(0);
  profile.roofline = detail(pass, "roofline", read_roofline);
  profile.advice = read_advice(json, rows);
  return profile;
}

}  // namespace nnlap::reading
