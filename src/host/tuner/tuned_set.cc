#include "host/tuner/tuned_set.h"

#include <ranges>

#include "host/candidates/candidate_set.h"
#include "host/candidates/race.h"
#include "host/tuner/screening.h"
#include "host/workload/backend_choice.h"

namespace nnlap {
namespace {

// No recipe makes up for kernels that are this many times slower than another backend's.
constexpr double kHopelessKernels = 4;

bool differ_only_in_threads(BackendSpec a, const BackendSpec& b) {
  a.threads = b.threads;
  a.cpus = b.cpus;
  return a == b;
}

std::vector<CandidateRequest> whole_on(std::span<const BackendSpec> backends) {
  std::vector<CandidateRequest> requests;
  for (const BackendSpec& backend : backends) requests.push_back({backend});
  return requests;
}

}  // namespace

std::vector<BackendSpec> TunedSet::list_backends() {
  OpenModel& model = *original_->model;
  Notices& notices = notices_;
  if (request_->backends.empty()) return ready_backends(*runner_, model.workload(), false, notices);
  std::vector<BackendSpec> named;
  for (const BackendSpec& backend : request_->backends) {
    validate_backend(*runner_, backend);
    model.adopt_operator_libraries(backend);
    named.push_back(choose_backend(*runner_, backend, model.workload(), notices));
  }
  return named;
}

bool TunedSet::screen_original() {
  backends_ = list_backends();
  Notices unheard;
  BackendSpec home = choose_backend(*runner_, std::nullopt, original_->model->workload(), unheard);
  const auto listed = std::ranges::find_if(backends_, [&](const BackendSpec& backend) {
    return backend.name() == home.name() && !is_lower_precision(backend);
  });
  if (listed != backends_.end()) home = *listed;

  std::vector<BackendSpec> tried{home};
  tried.insert(tried.end(), backends_.begin(), backends_.end());
  screen(*original_, whole_on(tried));
  candidates_.front().may_win = listed != backends_.end();
  if (yardstick_ == nullptr) return false;

  // Most backends have no such precision, and their refusals would only clutter the table.
  const std::size_t asked = candidates_.size();
  tried.clear();
  for (const TunedCandidate& candidate : candidates_) {
    if (!candidate.is_timed() || !candidate.may_win || candidate.backend.precision) continue;
    if (!original_->setup->behaviour.float_type) break;
    for (const ElementType precision : {ElementType::kBF16, ElementType::kF16})
      tried.emplace_back(candidate.backend).precision = precision;
  }
  screen(*original_, whole_on(tried));
  for (TunedCandidate& lowered : candidates_ | std::views::drop(asked)) {
    lowered.is_listed = lowered.is_timed();
    if (lowered.is_timed()) backends_.push_back(lowered.backend);
  }
  choose_backends_for_variants();
  return true;
}

void TunedSet::choose_backends_for_variants() {
  const auto pace_on = [&](const BackendSpec& backend) {
    const TunedCandidate& found =
        *std::ranges::find(candidates_, backend, &TunedCandidate::backend);
    return found.is_timed() ? found.pace->ratio : std::numeric_limits<double>::infinity();
  };
  std::ranges::stable_sort(backends_, {}, pace_on);
  const auto precise = std::ranges::find_if_not(backends_, is_lower_precision);
  const double limit = kHopelessKernels * (precise == backends_.end() ? 1 : pace_on(*precise));
  for (const BackendSpec& backend : backends_) {
    // An NPU may take nothing but a quantised model.
    const bool is_cpu = find_engine(*runner_, backend.engine).is_for_cpu(backend.variant);
    const bool is_hopeless = is_cpu && request_->backends.empty() && pace_on(backend) > limit &&
                             backend.name() != yardstick_->backend.name();
    // The fastest are taken first, so a lower precision stays only if it beat the full one.
    const auto supersedes = [&](BackendSpec faster) {
      if (!faster.precision) faster.precision = backend.precision;
      return differ_only_in_threads(faster, backend);
    };
    if (!is_hopeless && std::ranges::none_of(for_variants_, supersedes))
      for_variants_.push_back(backend);
  }
}

void TunedSet::resume_from(const Journal& journal) {
  journal_ = &journal;
  for (TunedCandidate& candidate : candidates_) journal.recall(candidate);
}

void TunedSet::screen_variant(Variant& variant) {
  const std::vector<std::string>& engines = variant.recipe->engines;
  std::vector<BackendSpec> backends = for_variants_;
  std::erase_if(backends, [&](const BackendSpec& backend) {
    return !engines.empty() && std::ranges::count(engines, backend.engine) == 0;
  });
  screen(variant, whole_on(backends));
}

void TunedSet::screen_other_threads(const TunedCandidate& candidate) {
  if (candidate.is_split()) return;
  std::vector<BackendSpec> others;
  std::ranges::copy_if(backends_, std::back_inserter(others),
                       std::bind_front(differ_only_in_threads, candidate.backend));
  screen(*candidate.variant, whole_on(others));
}

std::vector<TunedCandidate*> TunedSet::screen(Variant& variant,
                                              std::span<const CandidateRequest> requests) {
  std::vector<TunedCandidate*> found;
  std::vector<TunedCandidate*> untimed;
  for (const CandidateRequest& request : requests) {
    const std::string label = TunedCandidate::label_for(variant, request);
    const auto known = std::ranges::find_if(candidates_, [&](const TunedCandidate& candidate) {
      return candidate.variant == &variant && candidate.label() == label;
    });
    if (known != candidates_.end()) {
      found.push_back(&*known);
      continue;
    }
    TunedCandidate& added = candidates_.emplace_back(variant, request, *budget_);
    found.push_back(&added);
    if (journal_ != nullptr && journal_->recall(added)) {
      ++resumed_;
    } else if (!added.untimed.error) {
      untimed.push_back(&added);
    }
  }
  if (!untimed.empty()) screen_together(std::move(untimed), variant);
  return found;
}

void TunedSet::screen_together(std::vector<TunedCandidate*> group, const Variant& variant) {
  const bool has_yardstick = yardstick_ != nullptr;
  if (has_yardstick) group.insert(group.begin(), yardstick_);
  Screening rule("screening " + variant.record.name);
  Lineup lineup(group);
  race(lineup.field(), request(), rule, {}, lineup.comparisons);
  for (std::size_t i = has_yardstick ? 1 : 0; i < group.size(); ++i) {
    TunedCandidate& candidate = *group[i];
    candidate.take_timing(lineup.measurements[i]);
    if (yardstick_ == nullptr && !candidate.untimed.error && candidate.is_exact()) {
      yardstick_ = &candidate;
      candidate.pace.emplace();
    }
  }
  const std::size_t base = std::ranges::find(group, yardstick_) - group.begin();
  if (base == group.size()) return;
  if (const auto& error = lineup.measurements[base].error)
    throw error->with_context(yardstick_->label());
  for (std::size_t i = 0; i < group.size(); ++i) {
    if (i == base) continue;
    group[i]->pace = lineup.ratio(base, i);
    if (journal_ != nullptr) journal_->record(*group[i]);
  }
}

TunedCandidate& TunedSet::original_beside(const TunedCandidate& candidate) {
  BackendSpec backend = yardstick_->backend;
  backend.threads = candidate.backend.thread_count();
  if (!candidate.backend.cpus.empty()) backend.cpus = candidate.backend.cpus;
  TunedCandidate& found = *screen(*original_, whole_on({&backend, 1})).front();
  found.may_win = std::ranges::count(backends_, backend) != 0;
  return found.is_timed() ? found : *yardstick_;
}

std::vector<TunedCandidate*> TunedSet::fastest_first() {
  std::vector<TunedCandidate*> timed;
  for (TunedCandidate& candidate : candidates_) {
    if (candidate.is_timed()) timed.push_back(&candidate);
  }
  std::ranges::stable_sort(timed, {}, [](const TunedCandidate* any) { return any->pace->ratio; });
  return timed;
}

}  // namespace nnlap
