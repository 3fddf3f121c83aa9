#include "host/accuracy/output_kinds.h"

#include <array>
#include <cmath>
#include <numeric>

#include "core/base/text.h"
#include "host/accuracy/detections.h"
#include "host/verify/comparable.h"
#include "host/verify/implementation.h"

namespace nnlap::accuracy {
namespace {

using verify::Coding;
using verify::Squashing;

constexpr std::string_view kClassWords = "logit prob class softmax";
constexpr std::string_view kEmbeddingWords = "embed feature pool hidden descriptor";

// Those of MNIST and CIFAR, and of ImageNet with and without a background.
constexpr std::array<std::int64_t, 4> kUsualClassCounts{10, 100, 1000, 1001};
constexpr std::int64_t kEmbeddingSizeStep = 64;
constexpr std::int64_t kLeastStateSize = 32;
constexpr double kNearOne = 0.01;

bool is_named(const TensorSpec& spec, std::string_view words) {
  const std::string names = lowercase(spec.name + " " + spec.alias);
  return std::ranges::any_of(tokens(words), [&](auto word) { return contains(names, word); });
}

bool is_one_row(const Shape& shape) {
  return std::ranges::count(shape, 1) + 1 >= std::ssize(shape) && element_count(shape) > 0;
}

// Of a row for each item of a batch. Agreement and cosine are blind to much, so an output that
// shows no sign of being scores or an embedding is judged by all its values.
OutputKind kind_of_rows(const Coding& coding, const TensorView& tensor, const Tensors& sample) {
  const std::int64_t size = is_one_row(tensor.shape) ? tensor.count() : tensor.shape.back();
  if (coding.squashing == Squashing::kSigmoid || size == 1) {
    const bool is_binary = coding.squashing == Squashing::kSigmoid && tensor.count() == 1;
    return is_binary ? OutputKind::kClassScores : OutputKind::kReals;
  }
  std::vector<double> row(size);
  coding.read(tensor, 0, row);
  const bool is_distribution =
      std::ranges::min(row) >= 0 && std::abs(std::reduce(row.begin(), row.end()) - 1) < kNearOne;
  if (coding.squashing == Squashing::kSoftmax || is_distribution) return OutputKind::kClassScores;
  const double length = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
  if (is_named(coding.spec, kEmbeddingWords) ||
      (size >= kLeastStateSize && std::abs(length - 1) < kNearOne))
    return OutputKind::kEmbedding;
  if (is_named(coding.spec, kClassWords)) return OutputKind::kClassScores;
  const bool rebuilds_input = std::ranges::any_of(sample, [&](const HeldTensor& input) {
    return input->count() == tensor.count() && input->type == tensor.type;
  });
  if (rebuilds_input) return OutputKind::kReals;
  if (std::ranges::count(kUsualClassCounts, size) != 0) return OutputKind::kClassScores;
  return size % kEmbeddingSizeStep == 0 ? OutputKind::kEmbedding : OutputKind::kReals;
}

OutputKind kind_of_output(const Interface& interface, const Tensors& sample, const Coding& coding,
                          const TensorView& tensor) {
  if (!coding.is_real(tensor.type)) return OutputKind::kIntegers;
  if (tensor.count() == 0) return OutputKind::kReals;
  if (!verify::find_tokens(interface, sample, coding.spec, tensor.shape).empty()) {
    const bool are_states = tensor.shape.size() == 3 && tensor.shape.back() >= kLeastStateSize &&
                            coding.squashing == Squashing::kNone &&
                            !is_named(coding.spec, kClassWords);
    return are_states ? OutputKind::kTokenStates : OutputKind::kPerToken;
  }
  const bool is_batch = items_in(coding, tensor.shape, sample) > 1;
  const bool has_rows = is_one_row(tensor.shape) ? !is_batch : is_batch && tensor.shape.size() == 2;
  return has_rows ? kind_of_rows(coding, tensor, sample) : OutputKind::kReals;
}

// How surely the output names a class; 0 if it cannot.
int claim_to_class(const Coding& coding, const Shape& shape, const Tensors& sample) {
  const ElementType type = coding.spec.type;
  if (!is_fixed(shape) || !is_one_row(shape) || size_of(type) == 0) return 0;
  if (items_in(coding, shape, sample) > 1) return 0;
  if (!coding.is_real(type)) return element_count(shape) == 1 ? 3 : 0;
  if (is_named(coding.spec, kEmbeddingWords) && coding.squashing == Squashing::kNone) return 1;
  if (element_count(shape) == 1) return coding.squashing == Squashing::kSigmoid ? 2 : 1;
  return coding.squashing == Squashing::kSoftmax || is_named(coding.spec, kClassWords) ? 4 : 2;
}

}  // namespace

AccuracyMetric OutputGroup::own_metric() const {
  if (kind == OutputKind::kDetections) return AccuracyMetric::kDetections;
  if (kind == OutputKind::kReals) return AccuracyMetric::kSignalToNoise;
  const bool is_choice = kind == OutputKind::kClassScores || kind == OutputKind::kIntegers;
  return is_choice ? AccuracyMetric::kAgreement : cosine_metric();
}

AccuracyMetric OutputGroup::cosine_metric() const {
  if (kind == OutputKind::kTokenStates) return AccuracyMetric::kPooledCosine;
  return kind == OutputKind::kPerToken ? AccuracyMetric::kMaskedCosine : AccuracyMetric::kCosine;
}

std::vector<Coding> codings_of(const Setup& standard) {
  return verify::Implementation({.workload = standard.workload,
                                 .interface = standard.interface,
                                 .behaviour = &standard.behaviour,
                                 .inputs = &standard.inputs})
      .codings();
}

std::vector<OutputGroup> group_outputs(const Setup& standard, const Tensors& sample,
                                       const Answer& answer) {
  std::vector<std::size_t> ports;
  std::vector<std::size_t> after_suppression;
  for (std::size_t port = 0; port < answer.tensors.size(); ++port) {
    const ElementType type = answer.tensors[port]->type;
    if (kind_of(type) == ElementKind::kOpaque || !standard.behaviour.random_source[port].empty())
      continue;
    ports.push_back(port);
    if (size_of(type) != 0 && verify::finds_detections(standard.behaviour.selecting_source[port]))
      after_suppression.push_back(port);
  }
  const std::vector<std::size_t> listing = ports_of_detections(answer.tensors, after_suppression);
  std::vector<OutputGroup> groups;
  for (const std::size_t port : ports) {
    const Coding& coding = answer.codings[port];
    if (std::ranges::count(listing, port) == 0) {
      groups.push_back(
          {coding.spec.name,
           kind_of_output(*standard.interface, sample, coding, answer.tensors[port].view()),
           {port}});
    } else if (port == listing.front()) {
      groups.push_back({coding.spec.name, OutputKind::kDetections, listing});
    }
  }
  return groups;
}

// Values that share one softmax are rivals, and a vector made from a vector has no batch.
std::int64_t items_in(const Coding& coding, const Shape& shape, const Tensors& sample) {
  if (shape.empty() || (shape.size() == 1 && coding.squashing == Squashing::kSoftmax)) return 1;
  const bool is_batch = std::ranges::any_of(sample, [&](const HeldTensor& input) {
    const Shape& given = input->shape;
    return !given.empty() && given.front() == shape.front() &&
           (given.size() > 1 || shape.size() > 1);
  });
  return is_batch ? shape.front() : 1;
}

std::optional<ClassOutput> find_class_output(std::span<const Coding> codings,
                                             std::span<const Shape> shapes, const Tensors& sample) {
  std::vector<int> claims;
  for (const Coding& coding : codings)
    claims.push_back(claim_to_class(coding, shapes[claims.size()], sample));
  const auto best = std::ranges::max_element(claims);
  if (best == claims.end() || *best == 0) return std::nullopt;
  ClassOutput found{.port = static_cast<std::size_t>(best - claims.begin()),
                    .has_rivals = std::ranges::count(claims, 0) + 1 < std::ssize(claims)};
  if (const Coding& coding = codings[found.port]; coding.is_real(coding.spec.type))
    found.classes = std::max<std::int64_t>(2, element_count(shapes[found.port]));
  return found;
}

}  // namespace nnlap::accuracy
