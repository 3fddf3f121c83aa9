#include "core/model/pte/reader.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/model/pte/program.h"
#include "core/model/pte/weight_files.h"

namespace nnlap::pte {
namespace {

bool is_forward(const Method& method) { return method.name == "forward"; }

std::vector<TensorSpec> specs_of(std::span<const MethodPort> ports) {
  std::vector<TensorSpec> specs(ports.size());
  std::ranges::transform(ports, specs.begin(), &MethodPort::spec);
  return specs;
}

}  // namespace

Model read(const MappedFile& file) {
  GraphAllowance allowance;
  Program program = read_program(file.bytes(), allowance);
  if (program.methods.empty()) throw usage_error("the program has no method");
  Model model{.format = ModelFormat::kPte, .file = file};
  std::ranges::stable_partition(program.methods, is_forward);
  for (const Method& method : program.methods) {
    add_signature_without_graph(model,
                                {.name = method.name,
                                 .inputs = specs_of(method.inputs),
                                 .outputs = specs_of(method.outputs),
                                 .is_main = is_forward(method),
                                 .hidden = method.hidden},
                                allowance);
  }
  model.weight_files = find_weight_files(file.path(), std::move(program.missing_keys), allowance);
  return model;
}

}  // namespace nnlap::pte
