#pragma once

#include <map>
#include <set>

#include "core/model/pte/container.h"

namespace nnlap::pte {

inline constexpr std::string_view kXnnpack = "XnnpackBackend";

// What a program hands to its XNNPACK delegate, in brief.
struct XnnpackGraph {
  int operators = 0;
  std::size_t inputs = 0;              // A call's first arguments. The rest are its outputs.
  std::set<ElementType> types;         // Those in which its matrix operators work.
  std::vector<std::string_view> keys;  // Of the weights that it takes from named data.
  std::map<std::size_t, TensorSpec> quantized_inputs;  // By argument: what the graph rounds it to.
};

XnnpackGraph read_xnnpack_graph(Bytes payload, GraphAllowance& allowance);

}  // namespace nnlap::pte
