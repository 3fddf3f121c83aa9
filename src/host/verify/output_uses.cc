#include "host/verify/output_uses.h"

#include "core/tensor/convert.h"
#include "host/inputs/counterparts.h"
#include "host/verify/check.h"

namespace nnlap {
namespace {

// The timings are good whatever becomes of the files.
void dump(const Dumper& dumper, std::size_t run, bool principal, const Tensors& outputs,
          Notices& notices) {
  if (notices.has(WarningCode::kDumpFailed)) return;
  try {
    dumper.write(run, principal, outputs);
  } catch (const Error& error) {
    notices.warn(WarningCode::kDumpFailed, "the outputs were not saved: " + error.message(),
                 error.hint().empty() ? "choose another file or format for --dump" : error.hint());
  }
}

void compare_expected(const Setup& setup, OutputUses& uses, std::size_t run,
                      const Tensors& outputs) {
  if (uses.expected_of == nullptr || uses.expected_of == &setup) {
    uses.expectations.compare(run, outputs, {});
    return;
  }
  const Setup& other = *uses.expected_of;
  const std::vector<TensorSpec>& ports = other.interface->outputs;
  const auto pairing = find_counterparts(ports, setup.interface->outputs).value();
  Tensors as_others;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const HeldTensor& output = outputs[pairing[i]];
    as_others.push_back(differ_in_width(ports[i], setup.interface->outputs[pairing[i]])
                            ? HeldTensor(convert(output.view(), ports[i].type))
                            : output);
  }
  uses.expectations.compare(run, as_others,
                            {{setup.workload, setup.interface, &setup.inputs},
                             {other.workload, other.interface, &other.inputs}});
}

}  // namespace

void use_outputs(const Setup& setup, LiveSession& session, OutputUses& uses,
                 OutputVerdicts& verdicts) {
  const InputSet& inputs = setup.inputs;
  const Ports ports = setup.interface->output_ports();
  const bool fed = !inputs.feeds.empty();
  const bool every_run =
      fed || uses.expectations.covers_every_run() || uses.dumper.wants_every_sample();
  const std::size_t all_runs = fed ? inputs.steps : inputs.samples.size();
  const std::size_t runs = every_run ? all_runs : 1;

  const Tensors first = session.first_outputs();
  for (std::size_t i = 0; i < first.size(); ++i) {
    verdicts.outputs.push_back({ports.specs[i].name, first[i]->type, first[i]->shape});
  }
  for (std::size_t run = 0; run < runs; ++run) {
    const Tensors outputs = run == 0 ? first : session.next_outputs();
    const bool principal = run == (fed ? runs - 1 : 0);
    // The check runs each sample by itself, so it misses what builds up over a sequence.
    if (fed)
      verify::warn_of_nans(ports, outputs, fmt::format(" at step {}", run), verdicts.notices);
    if (principal || uses.expectations.covers_every_run())
      compare_expected(setup, uses, run, outputs);
    dump(uses.dumper, run, principal, outputs, verdicts.notices);
  }
  if (!uses.expectations.empty()) verdicts.expectation = uses.expectations.verdict();
}

}  // namespace nnlap
