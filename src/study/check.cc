#include "study/check.h"

#include "base/text.h"
#include "inputs/counterparts.h"
#include "loader/make_plan.h"
#include "study/backend_choice.h"
#include "tensor/quantized.h"

namespace nnlap {
namespace {

bool has_half_weights(const Workload& workload) {
  return std::ranges::any_of(workload.parts, [](const Part& part) {
    return std::ranges::any_of(part.model.values, [](const Value& value) {
      return value.constant && value.spec.type == ElementType::kF16;
    });
  });
}

// Judges each output against the reference's, which may be another model's.
class Judge {
 public:
  Judge(const Setup& setup, const BackendRecord& measured, const Reference& reference)
      : ours_(setup.interface->outputs),
        theirs_(reference.setup->interface->outputs),
        same_model_(reference.setup == &setup),
        counterparts_(*find_counterparts(ours_, theirs_)) {
    const Setup& other = *reference.setup;
    const bool half =
        !same_model_ && (has_half_weights(*setup.workload) || has_half_weights(*other.workload));
    for (std::size_t i = 0; i < ours_.size(); ++i) {
      Leeway& leeway = leeways_.emplace_back(leeway_of(setup.behaviour, measured, i));
      leeway.quantized |= !other.behaviour.integer_types.empty();
      if (half && leeway.float_type != ElementType::kBF16) leeway.float_type = ElementType::kF16;
    }
  }

  OutputAgreement judge(std::size_t output, const Tensors& actual, const Tensors& reference) const {
    const std::size_t counterpart = same_model_ ? output : counterparts_[output];
    const TensorView& ours = actual[output].view();
    const TensorView& theirs = reference[counterpart].view();
    if (same_model_ || !holds_reals(ours_[output]))
      return judge_output(ours_[output], ours, theirs, leeways_[output]);
    return judge_output({ours_[output].name, ElementType::kF32},
                        to_reals(ours, ours_[output]).view(),
                        to_reals(theirs, theirs_[counterpart]).view(), leeways_[output]);
  }

 private:
  std::span<const TensorSpec> ours_;
  std::span<const TensorSpec> theirs_;
  bool same_model_;
  std::vector<std::size_t> counterparts_;
  std::vector<Leeway> leeways_;
};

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
        fmt::format("output '{}' differs from that of {}{}: {}{}", differing->name, check.against,
                    check.samples > 1 ? fmt::format(" on sample {}", differing->sample) : "",
                    differing->reason, others == 0 ? "" : fmt::format(" (and {} more)", others)),
        "give real data with --input; --expect finds which is right, and `compare --locate` where "
        "they part");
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

Reference run_reference_on(const Setup& setup, const BackendSpec& backend, std::size_t samples) {
  Notices unheard;
  const EngineFacts& engine = find_engine(*setup.runner, backend.engine);
  const LoadedPlan loaded =
      make_plan(*setup.workload, engine, compile_target(*setup.runner, backend), unheard);
  Reference reference{&setup, backend, backend.text()};
  Trial trial = setup.open(loaded.plan, "reference: " + reference.name);
  while (reference.samples.size() < samples) reference.samples.push_back(trial.next_outputs());
  return reference;
}

Reference run_reference(const Setup& setup, const BackendSpec& measured, std::size_t samples) {
  std::vector<std::string> unable;
  for (const BackendSpec& candidate :
       reference_candidates(*setup.runner, *setup.workload, measured)) {
    try {
      return run_reference_on(setup, candidate, samples);
    } catch (const Error&) {
      unable.push_back(candidate.text());
    }
  }
  return {.why_none = unable.empty()
                          ? "no second backend takes this model"
                          : "no second backend could run it; tried " + join(unable, "; ")};
}

bool can_stand_for(const Reference& reference, const Setup& setup) {
  return !reference.samples.empty() &&
         find_counterparts(setup.interface->outputs, reference.setup->interface->outputs);
}

Check check_outputs(const Setup& setup, const BackendRecord& measured, const Reference& reference,
                    const std::function<Tensors()>& next_outputs, Notices& notices) {
  if (reference.samples.empty()) return {.reason = reference.why_none};
  const Judge judge(setup, measured, reference);
  Check check{.against = reference.name, .samples = reference.samples.size()};
  for (std::size_t sample = 0; sample < check.samples; ++sample) {
    const Tensors outputs = next_outputs();
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      OutputAgreement agreement = judge.judge(i, outputs, reference.samples[sample]);
      agreement.sample = sample;
      if (sample == 0) {
        check.outputs.push_back(std::move(agreement));
      } else {
        merge_sample(check.outputs[i], agreement);
      }
    }
  }
  conclude(check, notices);
  return check;
}

Leeway leeway_of(const Behaviour& behaviour, const BackendRecord& measured, std::size_t output) {
  Leeway leeway{behaviour.float_type, !behaviour.integer_types.empty(),
                behaviour.random_source[output], behaviour.selecting_source[output],
                !behaviour.squashing_source[output].empty()};
  const auto engine_type = measured.settings ? measured.settings->float_type : std::nullopt;
  if (engine_type && *engine_type != ElementType::kF32) leeway.float_type = engine_type;
  return leeway;
}

}  // namespace nnlap
