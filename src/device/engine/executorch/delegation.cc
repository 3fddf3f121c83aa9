#include "device/engine/executorch/delegation.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/pte/xnnpack_graph.h"

namespace nnlap::executorch {
namespace {

using Kind = pte::Instruction::Kind;

std::vector<std::string> names_of(const pte::Method& method, Kind kind) {
  std::set<std::string> names;
  for (const pte::Instruction& instruction : std::views::join(method.chains)) {
    if (instruction.kind == kind) names.insert(instruction.name);
  }
  return {names.begin(), names.end()};
}

}  // namespace

void require_backends(const pte::Method& method) {
  std::vector<std::string> lacking = names_of(method, Kind::kDelegate);
  std::erase(lacking, pte::kXnnpack);
  if (lacking.empty()) return;
  throw engine_error("the program was exported for {}, and nnlap's ExecuTorch has only {}",
                     join(lacking, " and "), pte::kXnnpack)
      .with_hint(
          "a .pte file runs only on the backend that it was exported for; for the CPU, "
          "export the model with XnnpackPartitioner");
}

Delegation delegation_of(const pte::Method& method) {
  Delegation delegation{.delegate = "XNNPACK"};
  int partitions = 0;
  for (const pte::Instruction& instruction : std::views::join(method.chains)) {
    delegation.operators += instruction.kind == Kind::kKernel ? 1 : instruction.operators;
    delegation.delegated += instruction.operators;
    partitions += instruction.kind == Kind::kDelegate ? 1 : 0;
  }
  delegation.partitions = partitions;
  if (partitions > 0) {
    delegation.causes = names_of(method, Kind::kKernel);
  } else if (delegation.operators > 0) {
    delegation.causes = {"an export with no delegate"};
    delegation.remedy =
        "export it with XnnpackPartitioner; without it, convolutions can take tens of times as "
        "long";
  }
  return delegation;
}

}  // namespace nnlap::executorch
