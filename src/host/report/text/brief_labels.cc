#include "host/report/text/brief_labels.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/base/text.h"

namespace nnlap {
namespace {

constexpr std::string_view kOn = " on ";

// A label is "BACKEND" or "MODEL on BACKEND". Any other, such as a plan's, is all `model`.
struct LabelParts {
  std::string model;
  std::vector<std::string> backend;  // Split at its commas.

  std::string text() const {
    return fmt::format("{}{}{}", model, model.empty() || backend.empty() ? "" : kOn,
                       join(backend, ","));
  }
};

LabelParts parts_of(const Result& result) {
  const std::string& label = result.label;
  const std::string spec = result.spec_text();
  if (result.backend.plan || (label != spec && !label.ends_with(std::string(kOn) + spec)))
    return {label};
  const auto backend = split(spec, ',');
  return {label == spec ? "" : label.substr(0, label.size() - kOn.size() - spec.size()),
          {backend.begin(), backend.end()}};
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
  if (std::ranges::adjacent_find(results, std::not_equal_to(), &Result::label) == results.end())
    return;
  std::vector<LabelParts> labels;
  bool names_models = true;
  for (const Result& result : results) {
    const std::string& model = labels.emplace_back(parts_of(result)).model;
    names_models &= !model.empty() && result.model.path.ends_with(model);
  }
  shared_options = drop_shared_options(labels);
  if (names_models) drop_shared_ends(labels);

  std::map<std::string, std::string> briefer;
  for (std::size_t i = 0; i < results.size(); ++i) briefer[results[i].label] = labels[i].text();
  for (Result& result : results) {
    result.label = briefer[result.label];
    if (result.accuracy && briefer.contains(result.accuracy->original))
      result.accuracy->original = briefer[result.accuracy->original];
  }
}

}  // namespace nnlap
