#pragma once

#include "host/result/accuracy.h"
#include "host/verify/evidence.h"
#include "host/workload/setup.h"

// What a model's outputs hold, which decides how each is scored. docs/accuracy.md has the rules.
namespace nnlap::accuracy {

enum class OutputKind : std::uint8_t {
  kClassScores,
  kEmbedding,
  kTokenStates,
  kPerToken,
  kDetections,
  kIntegers,  // Or strings.
  kReals,
};

// One output, or all the outputs that together list detections, with the boxes first.
struct OutputGroup {
  std::string name;
  OutputKind kind = OutputKind::kReals;
  std::vector<std::size_t> ports;

  bool has_cosine() const {
    return kind != OutputKind::kDetections && kind != OutputKind::kIntegers;
  }
  AccuracyMetric own_metric() const;
  AccuracyMetric cosine_metric() const;
};

// One model's outputs for one sample, in the order of the standard's ports.
struct Answer {
  Tensors tensors;
  std::span<const verify::Coding> codings;

  std::vector<double> reals_at(std::size_t port) const {
    return verify::reals_in(tensors[port].view(), codings[port].spec);
  }
};

// What the standard's graph says of each of its outputs.
std::vector<verify::Coding> codings_of(const Setup& standard);

// Leaves out the outputs that are random, or are not plain tensors.
std::vector<OutputGroup> group_outputs(const Setup& standard, const Tensors& sample,
                                       const Answer& answer);

// How many items of the sample's batch an output of this shape answers for; 1 if it has no batch.
std::int64_t items_in(const verify::Coding& coding, const Shape& shape, const Tensors& sample);

// The output that names a sample's class.
struct ClassOutput {
  std::size_t port = 0;
  std::optional<std::int64_t> classes;  // Unknown if it is the index of a class.
  bool has_rivals = false;
};

// `shapes` has an entry for each output.
std::optional<ClassOutput> find_class_output(std::span<const verify::Coding> codings,
                                             std::span<const Shape> shapes, const Tensors& sample);

}  // namespace nnlap::accuracy
