#include "study/check.h"

#include <algorithm>

#include "base/text.h"
#include "study/agreement.h"
#include "study/backend_choice.h"

namespace nnlap {
namespace {

Tensors reference_outputs(const Setup& setup, const BackendSpec& backend) {
  Notices unheard;
  const EngineFacts& engine = find_engine(*setup.runner, backend.engine);
  const LoadedPlan loaded =
      make_plan(*setup.workload, engine, {setup.runner->device(), backend}, unheard);
  return setup.open(loaded.plan).first_outputs();
}

Leeway leeway_of(const Behaviour& behaviour, const BackendRecord& measured, std::size_t output) {
  Leeway leeway{behaviour.float_type, !behaviour.integer_types.empty(),
                behaviour.random_source[output], behaviour.selecting_source[output],
                !behaviour.squashing_source[output].empty()};
  const auto engine_type = measured.settings ? measured.settings->float_type : std::nullopt;
  if (engine_type && *engine_type != ElementType::kF32) leeway.float_type = engine_type;
  return leeway;
}

void conclude(Check& check, Notices& notices) {
  const auto first_with = [&](Agreement status) {
    return std::ranges::find(check.outputs, status, &OutputAgreement::status);
  };
  if (const auto differing = first_with(Agreement::kDiffers); differing != check.outputs.end()) {
    const auto others =
        std::ranges::count(check.outputs, Agreement::kDiffers, &OutputAgreement::status) - 1;
    check.status = Agreement::kDiffers;
    notices.warn(
        WarningCode::kDiffers,
        fmt::format("output '{}' differs from that of {}: {}{}", differing->name, check.against,
                    differing->reason, others == 0 ? "" : fmt::format(" (and {} more)", others)),
        "give real data with --input, and with --expect find which backend is right");
  } else if (first_with(Agreement::kPass) != check.outputs.end()) {
    check.status = Agreement::kPass;
  } else {
    check.reason = check.outputs.empty()
                       ? "the model has no outputs"
                       : fmt::format("output '{}': {}", check.outputs.front().name,
                                     check.outputs.front().reason);
  }
}

}  // namespace

Check check_outputs(const Setup& setup, const BackendRecord& measured, const Tensors& outputs,
                    Notices& notices) {
  std::vector<std::string> unable;
  for (const BackendSpec& candidate :
       reference_candidates(*setup.runner, *setup.workload, measured.spec)) {
    Tensors reference;
    try {
      reference = reference_outputs(setup, candidate);
    } catch (const Error&) {
      unable.push_back(candidate.text());
      continue;
    }
    Check check{.against = candidate.text()};
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      check.outputs.push_back(judge_output(setup.interface->outputs[i], outputs[i].view(),
                                           reference[i].view(),
                                           leeway_of(setup.behaviour, measured, i)));
    }
    conclude(check, notices);
    return check;
  }
  return {.reason = unable.empty() ? "no second backend takes this model"
                                   : "no second backend could run it; tried " + join(unable, "; ")};
}

}  // namespace nnlap
