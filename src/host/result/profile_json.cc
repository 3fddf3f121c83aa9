#include "host/result/document.h"

namespace nnlap::document {
namespace {

Json operator_json(const OperatorTime& row, double run_time) {
  Json json{{"name", row.name},
            {"type", row.type},
            {"time_ms", to_milliseconds(row.time)},
            {"share", row.time / run_time},
            {"calls", row.calls},
            {"mapping", name_of(row.mapping)}};
  if (row.place)
    json.update(
        {{"index", row.place->index}, {"graph", row.place->graph}, {"part", row.place->part}});
  if (row.segment) json["segment"] = *row.segment;
  add_text(json, "backend", row.backend);
  add_milliseconds(json, "start_ms", row.start);
  if (row.after) json["after"] = *row.after;
  json.update({{"kernels", row.kernels}, {"fused", row.fused}, {"fallback", row.fallback}});
  if (!row.input_shapes.empty()) json["input_shapes"] = row.input_shapes;
  if (!row.output_shapes.empty()) json["output_shapes"] = row.output_shapes;
  add_number(json, "macs", row.multiply_accumulates);
  add_number(json, "bytes", row.bytes);
  add_number(json, "gflops", row.gigaflops());
  add_number(json, "gb_per_second", row.gigabytes_per_second());
  add_number(json, "roofline_share", row.roofline_share);
  return json;
}

void add_modules(Json& result, const Profile& profile) {
  const std::vector<ModuleTime> modules = profile.by_module();
  if (modules.empty()) return;
  Json& rows = result["operators"];
  for (const ModuleTime& module : modules) {
    for (const std::size_t row : module.own_rows) rows[row]["module"] = module.name;
  }
  result["modules"] = array_of(modules, [&](const ModuleTime& module) {
    return Json{{"name", module.name},
                {"depth", module.depth},
                {"count", module.count},
                {"time_ms", to_milliseconds(module.time)},
                {"share", module.time / profile.run_time}};
  });
}

Json advice_json(const Advice& advice) {
  return {{"kind", name_of(advice.kind)},
          {"message", advice.message},
          {"time_ms", to_milliseconds(advice.time)},
          {"operators", advice.operators}};
}

}  // namespace

void add_profile(Json& result, const Profile& profile) {
  result["operators"] = array_of(profile.operators, [&](const OperatorTime& row) {
    return operator_json(row, profile.run_time);
  });
  result["operator_types"] = array_of(profile.by_type(), [&](const TypeTime& total) {
    return Json{{"type", total.type},
                {"count", total.count},
                {"time_ms", to_milliseconds(total.time)},
                {"share", total.time / profile.run_time}};
  });
  add_modules(result, profile);
  if (!profile.advice.empty()) result["advice"] = array_of(profile.advice, advice_json);
  Json& pass = result["profile"] = {{"runs", profile.runs},
                                    {"run_ms", to_milliseconds(profile.run_time)},
                                    {"unaccounted_ms", to_milliseconds(profile.unaccounted())},
                                    {"without_kernel", profile.without_kernel}};
  if (profile.overhead) add_ratio(pass["overhead"], *profile.overhead);
  if (profile.resolution > 0) pass["resolution_ms"] = to_milliseconds(profile.resolution);
  if (const auto& roofline = profile.roofline) {
    pass["roofline"] = {{"gflops", roofline->gigaflops},
                        {"gb_per_second", roofline->gigabytes_per_second},
                        {"threads", roofline->threads}};
  }
}

}  // namespace nnlap::document
