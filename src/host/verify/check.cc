#include "host/verify/check.h"

#include "core/base/text.h"
#include "host/verify/fingerprinter.h"
#include "host/verify/inquiry.h"

namespace nnlap::verify {
namespace {

// A batch is held whole, by both sides, and time is looked at between batches.
constexpr std::size_t kMostInBatch = 32;
constexpr std::size_t kMostBatchBytes = std::size_t{64} << 20U;
constexpr std::size_t kLeastBatchesInTime = 8;

constexpr std::size_t kProbesInFingerprint = 3;

// In a sequence that grows, only the first step can be run by itself.
std::size_t samples_to_check(const InputSet& inputs) {
  return inputs.grows ? 1 : std::clamp<std::size_t>(inputs.given_samples, 1, inputs.samples.size());
}

// A model that keeps state carries it through a batch, so its batches must not depend on the clock.
std::size_t batch_size(const Implementation& candidate, const Tensors& outputs, Nanoseconds limit) {
  std::size_t bytes = 1;
  for (const Tensors* tensors : {&candidate.inputs().samples.front(), &outputs}) {
    for (const HeldTensor& tensor : *tensors) bytes += tensor->bytes.size();
  }
  const std::size_t in_time = candidate.behaviour().stateful
                                  ? kMostInBatch
                                  : limit / (1 + (kLeastBatchesInTime * candidate.run_time()));
  return std::clamp<std::size_t>(std::min(kMostBatchBytes / bytes, in_time), 2, kMostInBatch);
}

class Checker {
 public:
  Checker(Implementation& candidate, OutputVerdicts& verdicts)
      : candidate_(&candidate), verdicts_(&verdicts) {}

  // Returns its outputs.
  Tensors run_first() {
    Fingerprinter first(*candidate_);
    Tensors outputs = run(std::array<std::size_t, 1>{0}, first).front();
    verdicts_->fingerprints = {first.finish()};
    return outputs;
  }

  // Each batch is drawn from the whole of the samples, so that a check that runs out of time has
  // still seen a fair part of them.
  void run_given(std::size_t size, Nanoseconds limit, Inquiry* inquiry) {
    const std::size_t count = samples_to_check(candidate_->inputs());
    const std::size_t batches = (count + size - 1) / size;
    const Nanoseconds deadline = now() + limit;
    Fingerprinter all(*candidate_);
    std::size_t reached = 0;
    for (std::size_t batch = 0; batch < batches && (batch == 0 || now() < deadline); ++batch) {
      std::vector<std::size_t> numbers;
      for (std::size_t number = batch; number < count; number += batches) numbers.push_back(number);
      candidate_->forget();
      run(numbers, all);
      if (inquiry != nullptr) inquiry->examine_given(numbers);
      reached += numbers.size();
    }
    if (reached < count) {
      verdicts_->notices.note(fmt::format(
          "in its {:g} s the check reached {} of the {} samples; --check-time gives it longer",
          to_seconds(static_cast<double>(limit)), reached, count));
    } else if (count > 1) {
      verdicts_->fingerprints.push_back(all.finish());
    }
  }

  // White noise may leave an output as it was, whatever has become of the weights.
  void fingerprint_probes() {
    const Probes probes(*candidate_, grids_of(*candidate_));
    std::vector<Tensors> samples;
    while (samples.size() < kProbesInFingerprint)
      samples.push_back(probes.make(Reach::kUsual, samples.size()));
    try {
      const std::vector<Tensors> outputs = candidate_->run(samples);
      Fingerprinter fingerprinter(*candidate_);
      for (std::size_t i = 0; i < samples.size(); ++i) fingerprinter.add(i, samples[i], outputs[i]);
      verdicts_->fingerprints.push_back(fingerprinter.finish());
    } catch (const Error&) {
      return;  // The model does not take such inputs.
    }
  }

 private:
  std::vector<Tensors> run(std::span<const std::size_t> numbers, Fingerprinter& fingerprinter) {
    const InputSet& inputs = candidate_->inputs();
    std::vector<Tensors> samples;
    for (const std::size_t number : numbers) samples.push_back(inputs.samples[number]);
    std::vector<Tensors> outputs = candidate_->run(samples);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      fingerprinter.add(numbers[i], samples[i], outputs[i]);
      warn_of_nans(candidate_->interface().output_ports(), outputs[i],
                   inputs.given_samples > 1 ? fmt::format(" of sample {}", numbers[i]) : "",
                   verdicts_->notices);
    }
    return outputs;
  }

  Implementation* candidate_;
  OutputVerdicts* verdicts_;
};

}  // namespace

void warn_of_nans(const Ports& ports, const Tensors& outputs, std::string_view where,
                  Notices& notices) {
  for (std::size_t i = 0; i < outputs.size() && !notices.has(WarningCode::kNan); ++i) {
    const std::int64_t nans = count_nans(outputs[i].view());
    if (nans == 0) continue;
    notices.warn(WarningCode::kNan,
                 fmt::format("{} is NaN in {} of {}{}", ports.label(i), nans,
                             count_of(outputs[i]->count(), "element"), where),
                 "give real data with --input; arithmetic on NaN can take another time");
  }
}

bool repeats_outputs(Implementation& candidate, const OutputVerdicts& verdicts) {
  OutputVerdicts again;
  Checker checker(candidate, again);
  checker.run_first();
  checker.fingerprint_probes();
  return std::ranges::all_of(again.fingerprints, [&](const Fingerprint& later) {
    const auto earlier =
        std::ranges::find(verdicts.fingerprints, later.inputs, &Fingerprint::inputs);
    return earlier != verdicts.fingerprints.end() &&
           std::ranges::equal(earlier->outputs, later.outputs, {}, &OutputPrint::hash,
                              &OutputPrint::hash);
  });
}

void check_outputs(Implementation& candidate, Implementation* reference,
                   const OutputRequest& request, OutputVerdicts& verdicts) {
  Checker checker(candidate, verdicts);
  const Tensors first = checker.run_first();
  verdicts.check = {};
  if (!request.check) return;

  std::optional<Inquiry> inquiry;
  if (reference != nullptr) inquiry.emplace(candidate, *reference, request.tolerance);
  if (candidate.inputs().given_samples != 0) {
    const Nanoseconds limit = request.check_time.value_or(kDefaultCheckTime);
    checker.run_given(batch_size(candidate, first, limit), limit, inquiry ? &*inquiry : nullptr);
  }
  checker.fingerprint_probes();
  if (!inquiry) return;
  inquiry->examine_further();
  verdicts.check = inquiry->conclude(verdicts.notices);
  if (request.locate) verdicts.divergence = inquiry->locate();
}

}  // namespace nnlap::verify
