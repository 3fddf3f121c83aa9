#include "host/report/text/brief_labels.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "core/base/text.h"

namespace nnlap {
namespace {

// A label is a backend, a model, or "MODEL on BACKEND".
struct LabelParts {
  std::string model;
  std::vector<std::string> backend;  // Split at its commas.

  std::string text() const {
    return model + (model.empty() || backend.empty() ? "" : " on ") + join(backend, ",");
  }
};

LabelParts parts_of(const std::string& label, bool names_a_model) {
  constexpr std::string_view kOn = " on ";
  const std::size_t on = label.rfind(kOn);
  const bool has_both = on != std::string::npos;
  if (!has_both && names_a_model) return {label};
  const auto backend = split(std::string_view(label).substr(has_both ? on + kOn.size() : 0), ',');
  return {has_both ? label.substr(0, on) : "", {backend.begin(), backend.end()}};
}

std::vector<std::string> drop_shared_options(std::span<LabelParts> labels) {
  std::vector<std::string> shared = labels.front().backend;
  if (!shared.empty()) shared.erase(shared.begin());
  std::erase_if(shared, [&](const std::string& option) {
    return !contains(option, "=") || std::ranges::any_of(labels, [&](const LabelParts& label) {
      return std::ranges::count(label.backend, option) != 1;
    });
  });
  for (LabelParts& label : labels) {
    for (const std::string& option : shared) std::erase(label.backend, option);
  }
  return shared;
}

// "resnet8_float.tflite" and "resnet8_int8.tflite" become "…float" and "…int8".
void drop_shared_ends(std::span<LabelParts> labels) {
  constexpr std::size_t kLeastWorthDropping = 8;
  const std::string first = labels.front().model;
  const std::string extension = std::filesystem::path(first).extension();
  std::size_t shared = first.size();
  bool is_one_kind = true;
  for (const LabelParts& label : labels) {
    shared = std::min<std::size_t>(shared,
                                   std::ranges::mismatch(first, label.model).in1 - first.begin());
    is_one_kind &= std::filesystem::path(label.model).extension() == extension;
  }
  if (shared == first.size()) return;
  const std::size_t start = shared == 0 ? 0 : first.find_last_of("_-/", shared - 1) + 1;
  for (LabelParts& label : labels) {
    if (is_one_kind) label.model.resize(label.model.size() - extension.size());
    if (start >= kLeastWorthDropping) label.model.replace(0, start, "…");
  }
}

}  // namespace

BriefFindings::BriefFindings(Findings whole) : findings(std::move(whole)) {
  std::vector<Result>& results = findings.results;
  std::map<std::string, std::string> briefer;
  std::set<std::string> paths;
  for (const Result& result : results) {
    briefer.emplace(result.label, "");
    paths.insert(result.model.path);
  }
  if (briefer.size() < 2) return;

  const bool names_models = paths.size() > 1 && !findings.tuning;
  std::vector<LabelParts> labels;
  for (const auto& [label, brief] : briefer) labels.push_back(parts_of(label, names_models));
  shared_options = drop_shared_options(labels);
  if (names_models) drop_shared_ends(labels);
  auto parts = labels.begin();
  for (auto& [label, brief] : briefer) brief = parts++->text();

  for (Result& result : results) {
    result.label = briefer[result.label];
    if (result.accuracy && briefer.contains(result.accuracy->original))
      result.accuracy->original = briefer[result.accuracy->original];
  }
}

}  // namespace nnlap
