#include "host/commands/profile_pass.h"

#include <algorithm>
#include <deque>

#include "core/base/interrupt.h"
#include "host/candidates/profile_rounds.h"
#include "host/candidates/profiled_models.h"
#include "host/measure/diagnosis.h"
#include "host/workload/setup.h"

namespace nnlap {
namespace {

constexpr Nanoseconds kProfileTime = kSecond;
constexpr std::int64_t kLeastProfiledRuns = 5;
constexpr std::int64_t kMostProfiledRuns = 2000;
constexpr std::int64_t kMostCalls = 50'000;  // Engines keep every event in memory.
constexpr std::int64_t kMostTurns = 10;

ProfileRounds::Quota quota_for(const Measurement& measurement, const RunRequest& request) {
  std::int64_t operators = 1;
  for (const Part& part : measurement.setup->workload->parts)
    operators += std::ssize(part.model.operators_under(part.signature.subgraph));
  const auto fitting =
      static_cast<std::int64_t>(static_cast<double>(request.timing.time.value_or(kProfileTime)) /
                                measurement.timing->summary.median);
  const std::int64_t runs =
      std::min(request.timing.runs.value_or(std::max(fitting, kLeastProfiledRuns)),
               std::clamp(kMostCalls / operators, kLeastProfiledRuns, kMostProfiledRuns));
  if (request.profile_stepwise) return {runs, 1, 0};
  // OpenVINO's means are rounded, so the warm-up can be taken out of them only if it is short.
  return {runs, std::max(kLeastProfiledRuns, (runs + kMostTurns - 1) / kMostTurns),
          std::max<std::int64_t>(2, runs / kMostTurns)};
}

std::vector<double> turn_medians(const Series& series) {
  std::vector<double> medians;
  for (const protocol::Block& block : series.blocks) medians.push_back(times_of(block, false).time);
  return medians;
}

// One measurement's two workers, by their places among the sampler's candidates.
struct ProfiledPair {
  Measurement* measurement = nullptr;
  QuietTimes* quiet_times = nullptr;
  std::optional<std::size_t> plain;
  std::size_t profiled = 0;
  TemporaryFolder folder;
  std::optional<KernelProfile> kernels;
};

std::optional<RatioEstimate> overhead_of(const ProfiledPair& pair, const Samples& samples,
                                         const Profile& profile) {
  if (!pair.plain || pair.kernels->source == KernelProfile::Source::kOwnPass) return std::nullopt;
  const std::vector<double> plain = turn_medians(samples.series[*pair.plain]);
  if (pair.kernels->source == KernelProfile::Source::kOwnProgram)
    return estimate_unpaired_ratio(median_of(plain), {}, profile.run_time, {}, 1);
  return estimate_ratio({plain}, {turn_medians(samples.series[pair.profiled])}, kUsualRisk);
}

void name_backends(const Plan& plan, const KernelProfile& kernels, Attribution& attribution) {
  std::vector<std::string> backends;
  for (const Segment& segment : plan.segments) backends.push_back(segment.backend.text());
  if (std::ranges::count(backends, backends.front()) == std::ssize(backends)) return;
  for (std::size_t k = 0; k < kernels.kernels.size(); ++k)
    attribution.profile.operators[attribution.rows[k]].backend =
        backends[kernels.kernels[k].segment];
}

void conclude_profile(ProfiledPair& pair, const Samples& samples, const std::string& label,
                      Observer& observer) {
  Measurement& measurement = *pair.measurement;
  const Series& series = samples.series[pair.profiled];
  if (series.error) throw Error(*series.error);
  if (pair.plain && samples.series[*pair.plain].error)
    throw Error(*samples.series[*pair.plain].error);
  const KernelProfile& kernels = *pair.kernels;
  Attribution attribution = attribute_to_model(kernels, measurement, pair.folder.path());
  name_backends(measurement.candidate->plan, kernels, attribution);
  observer.on_profile(label, kernels, attribution);
  *pair.quiet_times = find_quiet_times(kernels, attribution);
  Profile& profile = measurement.profile.emplace(std::move(attribution.profile));
  profile.runs = series.runs;
  profile.overhead = overhead_of(pair, samples, profile);

  Notices& notices = measurement.notices;
  if (!kernels.caveat.empty()) notices.note(kernels.caveat);
  if (kernels.source == KernelProfile::Source::kOwnProgram)
    notices.note("IREE's profile comes from its own benchmark program, on the first sample");
  diagnose_profile(profile, series.blocks, notices);
  if (measurement.setup->inputs.shapes_vary())
    notices.note("shapes differ between runs, so the profile gives no shapes or rates");
}

}  // namespace

std::vector<QuietTimes> run_profile_pass(std::span<Measurement* const> measurements,
                                         const RunRequest& request) {
  std::vector<QuietTimes> quiet_times(measurements.size());
  std::deque<ProfiledPair> pairs;
  std::vector<Candidate> candidates;
  std::vector<ProfileRounds::Quota> quotas;
  for (std::size_t index = 0; index < measurements.size(); ++index) {
    Measurement* const measurement = measurements[index];
    if (measurement->error) continue;
    ProfiledPair& pair = pairs.emplace_back(measurement, &quiet_times[index]);
    Candidate plain = *measurement->candidate;
    plain.scenario = {};
    plain.stage = Mark::kCheck;  // So that a trace does not count its runs among the timed ones.
    if (!request.profile_stepwise) {
      pair.plain = candidates.size();
      candidates.push_back(plain);
    }
    pair.profiled = candidates.size();
    Candidate& profiled = candidates.emplace_back(std::move(plain));
    profiled.label += ", profiled";
    profiled.stage = Mark::kProfile;
    for (std::size_t i = 0; i < profiled.plan.segments.size(); ++i)
      profiled.plan.segments[i].profile_folder = pair.folder.path() / std::to_string(i);
    quotas.resize(candidates.size(), quota_for(*measurement, request));
  }
  if (pairs.empty()) return quiet_times;

  RunnerTestbed testbed(*candidates.front().runner);
  SamplerSettings settings = sampler_settings(request, testbed.device());
  settings.cooling.on = false;  // The profile is to explain the times that were just taken.
  settings.segments = SegmentTiming::kNone;
  ProfileRounds rule(std::move(quotas));
  const Samples samples =
      Sampler(testbed, system_clock(), *request.observer, settings)
          .sample(candidates, rule, [&](std::size_t index, LiveSession session) {
            const auto pair = std::ranges::find(pairs, index, &ProfiledPair::profiled);
            if (pair != pairs.end()) pair->kernels = session.finish_profile();
            return candidates[index].standing;
          });
  if (samples.interrupted) throw Interrupted();
  for (ProfiledPair& pair : pairs) {
    pair.measurement->attempt([&] {
      conclude_profile(pair, samples, candidates[pair.profiled].label, *request.observer);
    });
  }
  return quiet_times;
}

}  // namespace nnlap
