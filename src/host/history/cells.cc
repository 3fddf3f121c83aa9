#include "host/history/cells.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "core/base/hash.h"
#include "core/base/text.h"
#include "host/result/json.h"

namespace nnlap {
namespace {

std::string model_name_of(const ModelRecord& model) {
  std::string name = model.name;
  if (name.empty()) {
    const std::filesystem::path path = std::filesystem::path(model.path).lexically_normal();
    name = (path.has_filename() ? path : path.parent_path()).filename();
  }
  const std::string& signature = model.signature;
  if (signature.empty() || signature == "serving_default" || signature == "main") return name;
  return fmt::format("{} ({})", name, signature);
}

// A prompt that the user gave goes by a hash of its tokens.
std::string shapes_in_name(const Result& result) {
  std::vector<std::string> pieces;
  for (const TensorRecord& input : result.inputs) pieces.push_back(format_shape(input.shape));
  if (const auto& generation = result.generation) {
    pieces.push_back(setting_in_brief(generation->setting));
    if (!generation->prompt_ids.empty()) {
      const std::string ids = fmt::format("{}", fmt::join(generation->prompt_ids, ","));
      pieces.push_back("prompt " + hash_of_text(ids).substr(0, 6));
    }
  }
  return join(pieces);
}

CellName cell_name_of(const Result& result) {
  return {model_name_of(result.model), shapes_in_name(result),
          result.backend.spec.engine == kPlanEngine ? result.label : result.spec_text(),
          result.device.name, scenario_text(result)};
}

// A tuning's variants are all of one model, which its first result has.
const ModelRecord& model_behind(const NamedResult& named) {
  return named.document->tuning ? named.document->results.front().model : named.result->model;
}

void tell_models_apart(std::span<NamedResult> results) {
  struct Seen {
    std::set<std::string> paths;
    std::set<std::string> hashes;
  };
  std::map<std::string, Seen> seen;
  for (const NamedResult& named : results) {
    seen[named.cell.model].paths.insert(model_behind(named).path);
    seen[named.cell.model].hashes.insert(model_behind(named).hash);
  }
  for (NamedResult& named : results) {
    const std::string& path = model_behind(named).path;
    const std::string file = std::filesystem::path(path).filename();
    const auto& [paths, hashes] = seen[named.cell.model];
    if (paths.size() > 1 && hashes.size() > 1 && named.cell.model.starts_with(file))
      named.cell.model.replace(0, file.size(), path);
  }
}

}  // namespace

std::string shapes_in_brief(std::span<const std::string> shapes) {
  constexpr std::size_t kMostInOrder = 6;
  constexpr std::size_t kMostKinds = 5;
  if (shapes.size() <= kMostInOrder) return join(shapes);
  std::vector<std::string> kinds;
  std::int64_t rest = std::ssize(shapes);
  std::set<std::string_view> seen;
  for (const std::string& shape : shapes) {
    if (kinds.size() == kMostKinds || !seen.insert(shape).second) continue;
    const std::int64_t count = std::ranges::count(shapes, shape);
    kinds.push_back(count == 1 ? shape : fmt::format("{} × {}", count, shape));
    rest -= count;
  }
  return join(kinds) + (rest == 0 ? "" : fmt::format(", and {} more", rest));
}

std::string CellName::brief_shapes() const {
  std::vector<std::string> pieces;
  for (const std::string_view piece : split(shapes, ',')) pieces.emplace_back(trim(piece));
  return shapes_in_brief(pieces);
}

std::string CellName::text() const {
  const auto part = [](std::string_view before, const std::string& words) {
    return words.empty() ? "" : fmt::format("{}{}", before, words);
  };
  return model + part(" at ", brief_shapes()) + part(" on ", backend) +
         part(", ", device == "local" ? "" : device) + part(", ", scenario);
}

std::string setting_in_brief(const GenerationSetting& setting) {
  const auto& [depth, prompt_tokens, new_tokens, context] = setting;
  std::string text = fmt::format("{} in, {} out", prompt_tokens, new_tokens);
  if (depth != 0) text += fmt::format(", depth {}", depth);
  if (context != depth + prompt_tokens + new_tokens) text += fmt::format(", context {}", context);
  return text;
}

std::vector<NamedResult> name_results(std::span<const Findings> documents) {
  std::vector<const Findings*> addresses;
  for (const Findings& document : documents) addresses.push_back(&document);
  return name_results(addresses);
}

std::vector<NamedResult> name_results(std::span<const Findings* const> documents) {
  std::vector<NamedResult> named;
  for (const Findings* document : documents) {
    for (const Result& result : document->results)
      named.push_back({cell_name_of(result), &result, document});
  }
  tell_models_apart(named);
  return named;
}

std::span<const Result> cell_results(const Findings& document) {
  const std::span results(document.results);
  if (!document.is_a_search() || results.empty()) return results;
  return results.subspan(document.winner.value_or(0), 1);
}

std::vector<NamedResult> cells_of(std::span<const NamedResult> named) {
  std::vector<NamedResult> cells;
  for (const NamedResult& each : named) {
    if (!each.document->is_a_search()) {
      cells.push_back(each);
    } else if (each.result == cell_results(*each.document).data()) {
      CellName& chosen = cells.emplace_back(each).cell;
      chosen.backend = each.document->tuning ? "tuned" : kPlanEngine;
      chosen.scenario.clear();
    }
  }
  return cells;
}

std::string error_line(const Result& result) {
  return result.error ? on_one_line(result.error->message()) : "";
}

}  // namespace nnlap
