#include "host/generator/language_model.h"

#include <algorithm>

#include "core/base/text.h"

namespace nnlap {
namespace {

constexpr double kFewWeights = 0.05;
constexpr double kFloatBits = 32;

Workload open_one_model(const std::string& path) {
  const std::string extension = std::filesystem::path(path).extension();
  if (extension == ".mlir" || extension == ".mlirbc")
    throw usage_error("{}: nnlap cannot generate from MLIR", path);
  Workload workload = open_workload(path, "", {});
  if (workload.package) throw usage_error("{}: nnlap cannot generate from an nnpackage", path);
  return workload;
}

double count_parameters(const DecoderFacts& facts) {
  double parameters = 0;
  for (const WeightTally& tally : facts.weights)
    parameters += static_cast<double>(tally.parameters);
  return parameters;
}

std::vector<WeightTally> main_types(const DecoderFacts& facts) {
  std::vector<WeightTally> types = facts.weights;
  const double few = kFewWeights * count_parameters(facts);
  std::erase_if(
      types, [&](const WeightTally& each) { return static_cast<double>(each.parameters) < few; });
  return types;
}

}  // namespace

LanguageModel::LanguageModel(const std::string& path, const std::string& name)
    : workload(open_one_model(path)),
      facts(in_context(path, [&] { return describe_decoder(workload.parts.front().model); })),
      record{.path = path, .hash = workload.hash(), .format = workload.format, .name = name} {}

std::string LanguageModel::precision() const {
  std::vector<std::string> names;
  for (const WeightTally& tally : main_types(facts)) names.push_back(tally.type);
  return join(names, "+");
}

double LanguageModel::narrowest_bits() const {
  double bits = kFloatBits;
  for (const WeightTally& tally : main_types(facts)) bits = std::min(bits, tally.bits);
  return bits;
}

double LanguageModel::mean_bits() const {
  double bits = 0;
  for (const WeightTally& tally : facts.weights)
    bits += tally.bits * static_cast<double>(tally.parameters);
  return facts.weights.empty() ? kFloatBits : bits / count_parameters(facts);
}

}  // namespace nnlap
