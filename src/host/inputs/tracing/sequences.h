#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "host/inputs/tracing/estimates.h"
#include "host/inputs/tracing/lineage.h"

namespace nnlap::tracing {

// Which input a small one belongs to, as a length belongs to its sequence, and which values count
// along a sequence.
class Sequences {
 public:
  Sequences(const Outline& outline, const Lineage& lineage, const Estimates& estimates);

  // The largest input that the value follows from, as its position among the inputs.
  std::optional<std::size_t> source_of(ValueId id) const {
    return id == kNoValue ? std::nullopt : sources_[id];
  }

  // The first larger input whose path this input's path meets.
  std::optional<std::size_t> partner_of(std::size_t input) const;

  // How far the value counts, if it is a ruler: 0, 1, 2 and so on. The extent may be unknown.
  std::optional<double> ruler(ValueId id) const {
    return id == kNoValue ? std::nullopt : rulers_[id];
  }

 private:
  void follow_sources(const Operator& op);
  std::optional<double> ruler_from(const Operator& op, const Lineage& lineage,
                                   const Estimates& estimates) const;

  std::vector<std::pair<double, std::int64_t>> bulks_;  // By input: its count, and its rank.
  std::vector<std::optional<std::size_t>> partners_;    // By input.
  std::vector<std::optional<std::size_t>> sources_;     // By value, as is the next.
  std::vector<std::optional<double>> rulers_;
};

}  // namespace nnlap::tracing
