#include "host/planner/export.h"

#include <set>

#include "core/base/atomic_file.h"
#include "core/base/packages.h"
#include "core/cutting/gathering.h"
#include "core/cutting/sub_model.h"
#include "core/plan/json_fields.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;
using json_fields::Json;

constexpr const char* kSettingsFile = "settings.json";
constexpr std::string_view kSegmentFileStem = "segment_";

std::vector<std::string> segments_of_earlier_export(const fs::path& folder) {
  using namespace json_fields;  // NOLINT(google-build-using-namespace)
  try {
    const Json json = read_file(folder / kSettingsFile);
    field(json, "nnlap_export", count_in);
    auto files =
        field(json, "segments",
              list_of([](const Json& segment) { return field(segment, "file", text_of); }));
    std::erase_if(files, [](const std::string& file) {
      return !file.starts_with(kSegmentFileStem) || contains(file, "/");
    });
    return files;
  } catch (const Error&) {
    return {};
  }
}

// With the weights that its models keep beside them.
std::set<fs::path> files_of_earlier_export(const fs::path& folder) {
  std::set<fs::path> files;
  for (const std::string& segment : segments_of_earlier_export(folder)) {
    files.insert((folder / segment).lexically_normal());
    for (const fs::path& weights : weight_files_of(folder / segment))
      files.insert(weights.lexically_normal());
  }
  return files;
}

std::string write_segment(const fs::path& folder, const Workload& workload, const Segment& segment,
                          std::size_t index) {
  const bool is_package = fs::is_directory(segment.path);
  const std::string name =
      fmt::format("{}{}{}", kSegmentFileStem, index,
                  is_package ? ".nnpackage" : traits_named(segment.format).extension);
  if (segment.cut) {
    replace_file(folder / name, standalone_file(workload.parts.front().model, segment));
  } else if (is_package) {
    copy(segment.path, folder / name, fs::copy_options::recursive);
  } else {
    copy_model_file(segment.path, folder / name);
    for (const std::string& side : segment.side_files)
      copy_model_file(side, folder / side_file_name(segment, side, name));
  }
  return name;
}

Json port_json(Port port, const char* side) {
  return {{"segment", port.segment}, {side, port.index}};
}

Json ports_json(std::span<const TensorSpec> specs) {
  Json ports = Json::array();
  for (const TensorSpec& spec : specs) {
    ports.push_back({{"name", spec.name}, {"type", name_of(spec.type)}});
    if (spec.shape) ports.back()["shape"] = *spec.shape;
  }
  return ports;
}

Json exported_segment_json(const Segment& segment, const SegmentRecord& record,
                           const std::string& file) {
  Json json{{"file", file},
            {"engine", segment.backend.engine},
            {"variant", segment.backend.variant},
            {"version", record.engine.version},
            {"settings", record.settings->native}};
  if (!segment.signature.empty()) json["signature"] = segment.signature;
  json.update({{"worker", segment.lane},
               {"alone", segment.alone},
               {"inputs", ports_json(segment.inputs)},
               {"outputs", ports_json(segment.outputs)}});
  return json;
}

}  // namespace

void copy_model_file(const fs::path& from, const fs::path& to) {
  create_directories(to.parent_path());
  replace_file(to, as_text(MappedFile(from).bytes()));
}

void require_exportable(const fs::path& folder, const std::string& model) {
  std::error_code failure;
  if (!exists(folder, failure)) {
    require_writable(folder.has_filename() ? folder : folder.parent_path());
    return;
  }
  if (!is_directory(folder)) throw usage_error("{} is not a folder", folder.string());
  const std::set<fs::path> earlier = files_of_earlier_export(folder);
  if (earlier.empty() && !fs::is_empty(folder))
    throw usage_error("{} has other files in it", folder.string())
        .with_hint("name a new or empty folder");
  if (fs::equivalent(fs::weakly_canonical(model, failure).parent_path(), folder, failure))
    throw usage_error("{} holds the model itself", folder.string())
        .with_hint("export to another folder");

  std::vector<fs::path> wanted = find_matches(folder, fmt::format("{}[0-9]*", kSegmentFileStem));
  for (const fs::path& weights : weight_files_of(model))
    wanted.push_back(folder / weights.lexically_relative(fs::path(model).parent_path()));
  for (const fs::path& file : wanted) {
    if (exists(file) && !earlier.contains(file.lexically_normal()))
      throw usage_error("{} is no part of the earlier export, and might be lost", file.string());
  }
  require_writable(folder / kSettingsFile);
  for (const fs::path& file : earlier) {
    if (is_regular_file(file)) require_writable(file);
  }
}

void export_plan(const fs::path& folder, const Workload& workload, const Plan& plan,
                 const Result& result) {
  create_directories(folder);
  for (const fs::path& file : files_of_earlier_export(folder)) remove_all(file);

  const SegmentRecord whole{.engine = result.backend.engine, .settings = result.backend.settings};
  Json json{{"nnlap_export", 1},
            {"executor", name_of(plan.executor)},
            {"streams", result.scenario.streams.value_or(1)},
            {"segments", Json::array()},
            {"inputs", Json::array()},
            {"outputs", Json::array()}};
  for (std::size_t i = 0; i < plan.segments.size(); ++i) {
    SegmentRecord record = result.backend.plan ? result.backend.plan->segments[i] : whole;
    if (!record.settings->segments.empty())
      record.settings = EffectiveSettings(record.settings->segments[i]);
    json["segments"].push_back(exported_segment_json(
        plan.segments[i], record, write_segment(folder, workload, plan.segments[i], i)));
  }
  const auto set_source = [&](Port to, Json source) {
    json["segments"][to.segment]["inputs"][to.index]["from"] = std::move(source);
  };
  for (std::size_t i = 0; i < plan.wiring.inputs.size(); ++i) {
    json["inputs"].push_back({{"name", result.inputs[i].name},
                              {"type", name_of(result.inputs[i].type)},
                              {"shape", result.inputs[i].shape}});
    set_source(plan.wiring.inputs[i], {{"input", i}});
  }
  for (const Fork& fork : plan.wiring.forks) set_source(fork.to, {{"input", fork.input}});
  for (const Link& link : plan.wiring.links) set_source(link.to, port_json(link.from, "output"));
  for (std::size_t i = 0; i < plan.wiring.outputs.size(); ++i)
    json["outputs"].push_back(
        {{"name", result.outputs[i].name}, {"from", port_json(plan.wiring.outputs[i], "output")}});
  replace_file(folder / kSettingsFile, json_fields::to_text(json));
}

}  // namespace nnlap
