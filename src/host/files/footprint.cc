#include "host/files/footprint.h"

#include "core/base/error.h"
#include "core/model/genai/reader.h"
#include "host/inputs/sample_files.h"
#include "host/inputs/sample_folders.h"
#include "host/workload/workload.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

void visit_files_under(const fs::path& path, const std::string& role, const SourceVisitor& visit) {
  std::error_code unreadable;
  if (is_regular_file(path, unreadable)) visit(path, role);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(
           path, fs::directory_options::skip_permission_denied, unreadable)) {
    if (entry.is_regular_file(unreadable)) visit(entry, role);
  }
}

void visit_model_files(const fs::path& model, const std::string& role, const SourceVisitor& visit) {
  visit(model, role);
  for (const fs::path& weights : weight_files_of(model))
    visit(weights, "a weights file of " + model.string());
}

void visit_package_files(const fs::path& package, const SourceVisitor& visit) {
  const std::string role = "part of the package " + package.string();
  for (const char* folder : {"metadata", "custom_op"})
    visit_files_under(package / folder, role, visit);
  try {
    for (const fs::path& model : read_manifest(package).models)
      visit_model_files(model, role, visit);
  } catch (const Error&) {
    return;
  }
}

}  // namespace

void Footprint::reads(const fs::path& path, std::string role, Reading::Kind kind) {
  if (!path.empty()) readings.push_back({path, std::move(role), kind});
}

void Footprint::reads_model(const fs::path& path) {
  reads(path, "the model", Reading::Kind::kModel);
}

void Footprint::writes(std::string flag, const fs::path& path, Content content) {
  if (!path.empty()) files.push_back({std::move(flag), path, content});
}

void Footprint::writes_into(std::string flag, const fs::path& path,
                            std::vector<std::string> patterns) {
  if (!path.empty()) folders.push_back({std::move(flag), path, std::move(patterns)});
}

void visit_sources(const Reading& reading, const SourceVisitor& visit) {
  const auto& [path, role, kind] = reading;
  std::error_code absent;
  if (kind == Reading::Kind::kFiles) {
    visit_files_under(path, role, visit);
  } else if (kind == Reading::Kind::kSamples) {
    const SampleList samples = peek_at_samples(path);
    for (std::size_t i = 0; i < samples.names.size(); ++i) {
      for (const fs::path& file : files_of_sample(samples.path_of(i))) visit(file, role);
    }
  } else if (is_regular_file(path / genai::kConfigName, absent)) {
    visit_model_files(path / genai::kConfigName, role, visit);
  } else if (is_directory(path, absent)) {
    visit_package_files(path, visit);
  } else {
    visit_model_files(path, role, visit);
  }
}

}  // namespace nnlap
