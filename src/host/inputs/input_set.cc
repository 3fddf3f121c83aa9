#include "host/inputs/input_set.h"

#include <algorithm>

namespace nnlap {

std::vector<Shape> InputSet::first_shapes() const {
  std::vector<Shape> shapes;
  for (const HeldTensor& tensor : samples.front()) shapes.push_back(tensor->shape);
  return shapes;
}

bool InputSet::shapes_vary() const {
  const std::vector<Shape> first = first_shapes();
  return grows || std::ranges::any_of(samples, [&](const auto& sample) {
           return !std::ranges::equal(sample, first, {},
                                      [](const HeldTensor& t) { return t->shape; });
         });
}

bool InputSet::has_generated() const {
  return std::ranges::count(origins, InputOrigin::kGenerated, &InputOrigin::source) != 0;
}

bool InputSet::is_given(std::size_t input) const {
  return origins[input].source != InputOrigin::kGenerated;
}

}  // namespace nnlap
