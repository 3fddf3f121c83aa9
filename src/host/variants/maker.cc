#include "host/variants/maker.h"

#include <algorithm>
#include <set>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "host/variants/workshop.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::string_view kLosslessRecipe = "lossless";
// A variant is one file, which both formats end at 2 GiB.
constexpr limits::Limit kTunableBytes{2'000'000'000, "bytes in a model to make variants of"};

const Part& tunable_part(const Workload& workload) {
  const ModelFormat format = workload.parts.front().model.format;
  if (workload.format != name_of(format) ||
      (format != ModelFormat::kOnnx && format != ModelFormat::kTflite)) {
    throw usage_error("variants can be made only of .onnx and .tflite models, and {} is {}",
                      workload.path, workload.format)
        .with_hint("`nnlap plan` finds the fastest way to run a model as it is");
  }
  const Model& model = workload.parts.front().model;
  std::uint64_t bytes = model.file.bytes().size();
  for (const MappedFile& file : model.weight_files) bytes += file.bytes().size();
  in_context(workload.path, [&] { kTunableBytes.require(bytes); });
  return workload.parts.front();
}

// Without VNNI, x86 adds pairs of 8-bit products in 16 bits, which full weights overflow.
bool sums_saturate(const DeviceInfo& device) {
  return device.architecture == "x86_64" && !contains(device.cpu_features, "vnni");
}

json request_to_make(std::string_view recipe, std::span<const std::size_t> in_float) {
  return {{"call", "make"},
          {"recipe", recipe},
          {"in_float", std::set<std::size_t>(in_float.begin(), in_float.end())}};
}

std::vector<OperatorError> operator_errors(const json& answer) {
  std::vector<OperatorError> errors;
  for (const json& entry : answer)
    errors.push_back({entry.at("index"), entry.at("name"), entry.at("type"), entry.at("error")});
  return errors;
}

}  // namespace

// The cache has a folder for each job. In it each request has its answer, and perhaps a variant.
// The answer is written last, and each file is renamed into place, so two commands can share it.
struct VariantMaker::State {
  Workshop workshop;
  fs::path folder;
  std::string extension;
  std::set<fs::path> fresh;  // The variants that this command made.

  State(VariantJob job, ModelFormat format)
      : workshop(std::move(job), find_variant_tools(format), cache_folder()),
        folder(cache_folder() / "variants" / workshop.hash()),
        extension(traits_of(format).extension) {}

  fs::path file_for(const json& request, std::string_view ending) const {
    constexpr std::size_t kDigits = 16;
    const std::string call = request.at("call");
    return folder / fmt::format("{}-{}{}", call == "make" ? request.value("recipe", "") : call,
                                hash_of_text(request.dump()).substr(0, kDigits), ending);
  }

  // Nothing if it is missing or damaged.
  std::optional<json> recall(const json& request) const {
    const auto text = read_optional_text(file_for(request, ".json"));
    json answer = json::parse(text.value_or(""), nullptr, /*allow_exceptions=*/false);
    if (!answer.is_structured()) return std::nullopt;
    return std::optional<json>(std::in_place, std::move(answer));
  }

  // Runs the request, which works from the lossless variant unless it makes that.
  json work_on(const json& request, Nanoseconds deadline) {
    if (request.value("recipe", "") != kLosslessRecipe || request.at("call") != "make")
      workshop.link("lossless", make(request_to_make(kLosslessRecipe, {}), deadline).path);
    json answer = workshop.ask(request, deadline);
    std::error_code failure;
    fs::create_directories(folder, failure);
    if (!failure && request.at("call") == "make") {
      answer["bytes"] = fs::file_size(workshop.variant(), failure);
      if (!failure) fs::rename(workshop.variant(), file_for(request, extension), failure);
    }
    if (failure) throw engine_error("cannot write to {}: {}", folder.string(), failure.message());
    replace_file(file_for(request, ".json"), answer.dump());
    return answer;
  }

  json answer(const json& request, Nanoseconds deadline) {
    const std::optional<json> known = recall(request);
    return known ? *known : work_on(request, deadline);
  }

  MadeVariant make(const json& request, Nanoseconds deadline) {
    const fs::path path = file_for(request, extension);
    const std::optional<json> known = recall(request);
    std::error_code missing;
    if (known && known->contains("bytes") && known->at("bytes") == fs::file_size(path, missing))
      return {path, known->dump(2), !fresh.contains(path)};
    const json record = work_on(request, deadline);
    fresh.insert(path);
    return {path, record.dump(2), false};
  }
};

VariantMaker::VariantMaker(const Workload& workload, const Interface& interface,
                           std::vector<std::optional<Shape>> fixed_shapes,
                           std::span<const std::vector<HeldTensor>> calibration,
                           const DeviceInfo& device) {
  const Part& part = tunable_part(workload);
  if (calibration.empty()) throw usage_error("making variants needs at least one sample");
  fixed_shapes.resize(interface.inputs.size());
  json fields{{"format", name_of(part.model.format)},
              {"subgraph", part.signature.subgraph},
              {"inputs", json::array()},
              {"shapes", json::array()},
              {"saturates", sums_saturate(device)}};
  for (const TensorSpec& input : interface.inputs) fields["inputs"].push_back(input.name);
  for (const auto& shape : fixed_shapes) fields["shapes"].push_back(shape ? json(*shape) : json());
  state_ = std::make_unique<State>(
      VariantJob{part.model, std::move(fields), {calibration.begin(), calibration.end()}},
      part.model.format);
}

VariantMaker::~VariantMaker() = default;

std::vector<Recipe> VariantMaker::recipes(Nanoseconds limit) {
  std::vector<Recipe> recipes;
  for (const json& entry : state_->answer({{"call", "recipes"}}, now() + limit)) {
    recipes.push_back({entry.at("name"), entry.at("words"), entry.at("is_lossless"),
                       entry.at("can_mix"), entry.at("engines")});
  }
  return recipes;
}

MadeVariant VariantMaker::make(const Recipe& recipe, std::span<const std::size_t> in_float,
                               Nanoseconds limit) {
  return state_->make(request_to_make(recipe.name, in_float), now() + limit);
}

std::vector<OperatorError> VariantMaker::losses(const Recipe& recipe, Nanoseconds limit) {
  return operator_errors(
      state_->answer({{"call", "losses"}, {"recipe", recipe.name}}, now() + limit));
}

std::vector<OperatorError> VariantMaker::layer_errors(const Recipe& recipe,
                                                      std::span<const std::size_t> in_float,
                                                      Nanoseconds limit) {
  const Nanoseconds deadline = now() + limit;
  json request = request_to_make(recipe.name, in_float);
  state_->workshop.link("made", state_->make(request, deadline).path);
  request["call"] = "layer_errors";
  return operator_errors(state_->answer(request, deadline));
}

}  // namespace nnlap
