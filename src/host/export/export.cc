#include "host/export/export.h"

#include <set>

#include "core/base/atomic_file.h"
#include "core/base/hash.h"
#include "core/cutting/gathering.h"
#include "core/cutting/sub_model.h"
#include "host/export/vectors.h"
#include "host/kit/embedded_python.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;
using json_fields::Json;

constexpr std::string_view kProgramText =
#include "host/export/run.py.inc"
    ;

std::vector<EmbeddedFile> engine_modules() {
  return {
#include "nnlap_export.inc"
  };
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
    if (!spec.dimension_names.empty()) ports.back()["dimensions"] = spec.dimension_names;
    if (spec.data_shaped) ports.back()["data_shaped"] = true;
    if (spec.sequence) ports.back()["sequence"] = true;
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
  if (!segment.cut && !fs::is_directory(segment.path)) {
    for (const std::string& side : segment.side_files)
      json["weights"].push_back(side_file_name(segment, side, file).string());
  }
  json.update({{"worker", segment.lane},
               {"alone", segment.alone},
               {"inputs", ports_json(segment.inputs)},
               {"outputs", ports_json(segment.outputs)}});
  return json;
}

// Says where each segment's inputs, and the model's outputs, come from.
void add_sources(const Wiring& wiring, Json& json) {
  const auto set_source = [&](Port to, Json source) {
    json["segments"][to.segment]["inputs"][to.index]["from"] = std::move(source);
  };
  for (std::size_t i = 0; i < wiring.inputs.size(); ++i)
    set_source(wiring.inputs[i], {{"input", i}});
  for (const Fork& fork : wiring.forks) set_source(fork.to, {{"input", fork.input}});
  for (const Link& link : wiring.links) set_source(link.to, port_json(link.from, "output"));
  for (std::size_t i = 0; i < wiring.outputs.size(); ++i)
    json["outputs"][i]["from"] = port_json(wiring.outputs[i], "output");
}

Json edges_json(std::span<const TensorSpec> specs, std::span<const TestVector> vectors) {
  Json edges = Json::array();
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    edges.push_back({{"name", specs[i].name}});
    edges.back().update(vectors[i].fields);
  }
  return edges;
}

// Their contents, by path within the folder.
std::map<std::string, std::string_view> test_files_of(const TestVectors& vectors,
                                                      const Plan& plan) {
  std::map<std::string, std::string_view> files{{kExportProgram, kProgramText}};
  std::set<std::string> wanted{"__init__", "common"};
  for (const Segment& segment : plan.segments) wanted.insert(segment.backend.engine);
  for (const auto& [name, text] : engine_modules()) {
    const fs::path file = fs::path(name).filename();
    if (wanted.contains(file.stem())) files[kEngineFolder / file] = text;
  }
  for (const auto* side : {&vectors.inputs, &vectors.outputs}) {
    for (const TestVector& vector : *side) {
      if (!vector.file.empty()) files[vector.file] = vector.npy;
    }
  }
  return files;
}

}  // namespace

void copy_model_file(const fs::path& from, const fs::path& to) {
  create_directories(to.parent_path());
  replace_file(to, as_text(MappedFile(from).bytes()));
}

void export_plan(const fs::path& folder, const Setup& setup, const Plan& plan,
                 const Result& result) {
  // First, so that an engine's failure leaves an earlier export whole.
  const TestVectors vectors = take_vectors(setup, plan);
  create_directories(folder);
  remove_earlier_export(folder);

  const SegmentRecord whole{.engine = result.backend.engine, .settings = result.backend.settings};
  Json json{{"nnlap_export", 1},
            {"executor", name_of(plan.executor)},
            {"streams", result.scenario.streams.value_or(1)},
            {"shapes_change", setup.shapes_change},
            {"segments", Json::array()},
            {"inputs", edges_json(setup.interface->inputs, vectors.inputs)},
            {"outputs", edges_json(setup.interface->outputs, vectors.outputs)}};
  for (std::size_t i = 0; i < plan.segments.size(); ++i) {
    SegmentRecord record = result.backend.plan ? result.backend.plan->segments[i] : whole;
    if (!record.settings->segments.empty())
      record.settings = EffectiveSettings(record.settings->segments[i]);
    json["segments"].push_back(exported_segment_json(
        plan.segments[i], record, write_segment(folder, *setup.workload, plan.segments[i], i)));
  }
  add_sources(plan.wiring, json);

  // The hashes go first, so that the next export knows these files even if this one is cut short.
  const auto test_files = test_files_of(vectors, plan);
  for (const auto& [name, contents] : test_files) json["hashes"][name] = hash_of_text(contents);
  replace_file(folder / kExportSettings, json_fields::to_text(json));
  create_directories(folder / kVectorFolder);
  create_directories(folder / kEngineFolder);
  for (const auto& [name, contents] : test_files) replace_file(folder / name, contents);
}

}  // namespace nnlap
