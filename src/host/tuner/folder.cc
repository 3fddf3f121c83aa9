#include "host/tuner/folder.h"

#include <set>

#include "core/base/atomic_file.h"
#include "core/base/hash.h"
#include "core/base/mapped_file.h"
#include "host/export/export.h"
#include "host/inputs/dump.h"
#include "host/inputs/tokenizer.h"
#include "host/result/document.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;
using json_fields::Json;

constexpr const char* kPlanFile = "plan.json";
constexpr const char* kRecipeFile = "recipe.json";
constexpr const char* kReportFile = "report.html";
// What text samples are read by.
constexpr std::array kTokenizerFiles{"tokenizer.json", "tokenizer_config.json", "config.json"};
constexpr const char* kVectorFolder = "vectors";
constexpr std::size_t kVectors = 4;

std::string model_file_for(const fs::path& model) { return "model" + extension_of(model); }

std::string hash_of_file(const fs::path& path) {
  const MappedFile file(path);
  return content_hash(std::array{file.bytes()});
}

std::vector<fs::path> files_under(const fs::path& path) {
  if (!is_directory(symlink_status(path)))
    return exists(symlink_status(path)) ? std::vector{path} : std::vector<fs::path>();
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (!is_directory(entry.symlink_status())) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

// Those of an earlier tuning that nobody has changed since.
std::set<fs::path> earlier_files(const fs::path& folder) {
  std::set<fs::path> files;
  try {
    const Json recipe = json_fields::read_file(folder / kRecipeFile);
    json_fields::field(recipe, "nnlap_recipe", json_fields::count_in);
    files = {folder / kRecipeFile};
    for (const auto& [name, hash] : recipe.at("files").items()) {
      const fs::path file = folder / name;
      if (stays_inside(name) && is_regular_file(symlink_status(file)) && lies_in(file, folder) &&
          hash == hash_of_file(file))
        files.insert(file);
    }
  } catch (const std::exception&) {
    return {};
  }
  return files;
}

void write_model(const fs::path& from, const fs::path& to) {
  copy_model_file(from, to);
  for (const fs::path& weights : weight_files_of(from))
    copy_model_file(weights, to.parent_path() / weights.lexically_relative(from.parent_path()));
}

void copy_tokenizer(const fs::path& tokenizer, const fs::path& folder) {
  if (tokenizer.empty()) return;
  for (const char* name : kTokenizerFiles) {
    if (const fs::path file = tokenizer.parent_path() / name; exists(file))
      copy_model_file(file, folder / name);
  }
}

void write_vectors(const fs::path& folder, const Measurement& measured) {
  const Setup& setup = *measured.setup;
  const Candidate& candidate = *measured.candidate;
  const auto dumper = [&](const char* side, const Ports& ports) {
    return Dumper(std::array{DumpRequest::to_any(folder / side / "")}, ports);
  };
  const Dumper inputs = dumper("inputs", setup.interface->input_ports());
  const Dumper outputs = dumper("outputs", setup.interface->output_ports());
  LiveSession session = setup.open(candidate.plan, "test vectors");
  for (std::size_t i = 0; i < std::min(kVectors, setup.inputs.samples.size()); ++i) {
    inputs.write(i, false, setup.inputs.samples[i]);
    outputs.write(i, false, session.outputs_for(setup.inputs.samples[i]));
  }
}

Json recipe_of(const Variant& original, const Variant& variant, const Findings& findings,
               const fs::path& draft) {
  const Json stored = document::findings_json(findings, document::Extent::kOutline);
  const Json& result = stored["results"][*findings.winner];
  Json json{
      {"nnlap_recipe", 1},
      {"nnlap", kVersion},
      {"original", {{"path", original.blank.model.path}, {"hash", original.blank.model.hash}}},
      {"variant", variant.record.name},
      {"kept_in_float", variant.record.kept_in_float}};
  if (variant.recipe) json["made_by"] = json_fields::parse(variant.recipe_json);
  json.update({{"calibration_samples", findings.tuning->calibration_samples},
               {"speedup_over_original", stored["tuning"]["speedup_over_original"]},
               {"accuracy", result["accuracy"]}});
  for (const fs::path& file : files_under(draft))
    json["files"][file.lexically_relative(draft).string()] = hash_of_file(file);
  return json;
}

// The recipe goes first, so that whatever is there if this is cut short can be replaced later.
void move_into(const fs::path& folder, const fs::path& draft) {
  for (const fs::path& file : earlier_files(folder)) {
    if (file.filename() != kRecipeFile) remove(file);
  }
  rename(draft / kRecipeFile, folder / kRecipeFile);
  for (const fs::path& file : files_under(draft)) {
    const fs::path target = folder / file.lexically_relative(draft);
    create_directories(target.parent_path());
    rename(file, target);
  }
}

}  // namespace

std::vector<std::string> tuned_entries(const fs::path& model) {
  std::vector<std::string> entries{model_file_for(model), kPlanFile, kRecipeFile, kReportFile,
                                   kVectorFolder};
  if (!find_tokenizer(model).empty())
    entries.insert(entries.end(), kTokenizerFiles.begin(), kTokenizerFiles.end());
  for (const fs::path& weights : weight_files_of(model))
    entries.push_back(weights.lexically_relative(model.parent_path()));
  return entries;
}

void require_room_for_tuning(const fs::path& folder, const fs::path& model) {
  std::error_code failure;
  if (!exists(folder, failure)) {
    fs::path first_new = absolute(folder / "").parent_path();
    while (!exists(first_new.parent_path(), failure)) first_new = first_new.parent_path();
    require_writable(first_new);
    return;
  }
  if (!is_directory(folder)) throw usage_error("{} is not a folder", folder.string());
  const std::set<fs::path> earlier = earlier_files(folder);
  for (const std::string& entry : tuned_entries(model)) {
    for (const fs::path& file : files_under(folder / entry)) {
      if (earlier.contains(file)) continue;
      throw usage_error("{} is not as an earlier tuning left it, and would be lost", file.string())
          .with_hint("name a new folder");
    }
  }
  require_writable(folder / kRecipeFile);
}

void write_tuned(const fs::path& folder, const Variant& original, const TunedCandidate& chosen,
                 Findings& findings) {
  const fs::path source = original.blank.model.path;
  require_room_for_tuning(folder, source);
  create_directories(folder);
  TemporaryFolder drafts(folder);
  const fs::path draft = drafts.path() / "draft";
  const fs::path model = model_file_for(source);
  write_model(chosen.variant->blank.model.path, draft / model);
  copy_tokenizer(find_tokenizer(source), draft);
  write_vectors(draft / kVectorFolder, chosen.untimed);

  Result result = findings.results[*findings.winner];
  result.model.path = folder / model;
  replace_file(draft / kPlanFile, to_json(plan_file_of(result)));
  replace_file(draft / kRecipeFile,
               json_fields::to_text(recipe_of(original, *chosen.variant, findings, draft)));
  move_into(folder, draft);

  Tuning& tuning = *findings.tuning;
  findings.results[*findings.winner].model.path = tuning.model = folder / model;
  tuning.plan = folder / kPlanFile;
  tuning.recipe = folder / kRecipeFile;
  tuning.vectors = folder / kVectorFolder;
  tuning.report = folder / kReportFile;
}

void write_tuned_report(const Tuning& tuning, std::string_view page) {
  Json recipe = json_fields::read_file(tuning.recipe);
  recipe["files"][kReportFile] = hash_of_text(page);
  replace_file(tuning.recipe, json_fields::to_text(recipe));
  replace_file(tuning.report, page);
}

}  // namespace nnlap
