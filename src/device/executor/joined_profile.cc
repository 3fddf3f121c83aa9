#include "device/executor/joined_profile.h"

#include <algorithm>

#include "core/base/error.h"

namespace nnlap {
namespace {

// Of the runs that made the same calls as the first; control flow can make others differ.
ProfiledRun mean_run(std::span<const ProfiledRun> runs) {
  if (runs.empty()) return {};
  ProfiledRun mean = runs.front();
  Nanoseconds count = 1;
  for (const ProfiledRun& run : runs.subspan(1)) {
    if (!std::ranges::equal(run.calls, mean.calls, {}, &KernelCall::kernel, &KernelCall::kernel))
      continue;
    ++count;
    for (std::size_t i = 0; i < run.calls.size(); ++i) {
      mean.calls[i].start += run.calls[i].start;
      mean.calls[i].duration += run.calls[i].duration;
    }
  }
  for (KernelCall& call : mean.calls)
    call = {call.kernel, call.start / count, call.duration / count, false};
  return mean;
}

std::vector<Nanoseconds> mean_starts(std::span<const std::vector<Nanoseconds>> starts) {
  std::vector<Nanoseconds> means(starts.front().size());
  for (const auto& run : starts) std::ranges::transform(means, run, means.begin(), std::plus());
  for (Nanoseconds& mean : means) mean /= std::ssize(starts);
  return means;
}

}  // namespace

KernelProfile join_profiles(std::vector<KernelProfile> parts,
                            std::vector<std::vector<Nanoseconds>> starts) {
  using enum KernelProfile::Source;
  KernelProfile whole{.resolution = 1};
  if (std::ranges::count(parts, kEachRun, &KernelProfile::source) < std::ssize(parts)) {
    whole.source = kMeans;
    starts = {mean_starts(starts)};
    for (KernelProfile& part : parts) part.runs = {mean_run(part.runs)};
  }
  whole.runs.resize(starts.size());
  for (std::size_t segment = 0; segment < parts.size(); ++segment) {
    const KernelProfile& part = parts[segment];
    if (part.source == kOwnPass) {
      throw engine_error(
          "LiteRT's GPU profiler repeats each kernel, which would distort the plan's run")
          .with_hint("profile the model whole on that backend; `nnlap run` times each segment");
    }
    if (!part.caveat.empty()) whole.caveat = part.caveat;
    whole.resolution = std::max(whole.resolution, part.resolution);
    if (part.runs.size() != starts.size()) {
      throw engine_error("the engine's profiler kept {} of {} runs", part.runs.size(),
                         starts.size())
          .with_hint("profile fewer, with --runs");
    }
    for (std::size_t run = 0; run < starts.size(); ++run) {
      for (const KernelCall& call : part.runs[run].calls)
        whole.runs[run].calls.push_back({call.kernel + whole.kernels.size(),
                                         call.start + starts[run][segment], call.duration,
                                         call.start_is_known});
    }
    for (const Kernel& kernel : part.kernels) whole.kernels.emplace_back(kernel).segment = segment;
  }
  for (ProfiledRun& run : whole.runs) std::ranges::stable_sort(run.calls, {}, &KernelCall::start);
  return whole;
}

}  // namespace nnlap
