#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/behaviour.h"
#include "host/inputs/input_set.h"
#include "host/workload/workload.h"

// What a workload's graphs say of it as a whole, however many models it has.
namespace nnlap {

Interface interface_of(const Workload& workload);

// The shapes of one part's inputs, given the workload's. Nothing if a rank is unknown.
std::optional<std::vector<Shape>> part_shapes(const Workload& workload, std::size_t part,
                                              std::span<const Shape> input_shapes);

// As infer_values; without shapes, only what the file declares.
std::vector<TensorSpec> values_of(const Part& part,
                                  const std::optional<std::vector<Shape>>& shapes);

Behaviour behaviour_of(const Workload& workload, std::span<const Shape> input_shapes);

// Whether the workload's format has no graph, so that operators and their precision cannot be seen.
bool is_opaque(const Workload& workload);

}  // namespace nnlap
