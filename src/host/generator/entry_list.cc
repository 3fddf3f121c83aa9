#include "host/generator/entry_list.h"

#include <set>

#include "core/base/text.h"
#include "host/candidates/labels.h"
#include "host/workload/backend_choice.h"
#include "host/workload/make_plan.h"

namespace nnlap {
namespace {

constexpr GenerationPlan kTrial{.context = 4, .new_tokens = 2};

std::deque<LanguageModel> open_models(const ComparisonRequest& request) {
  std::deque<LanguageModel> models;
  for (const std::string& path : request.models)
    models.emplace_back(path, request.common.model.name);
  return models;
}

std::string whole_megabytes(std::int64_t bytes) {
  constexpr std::int64_t kMegabyte = std::int64_t{1} << 20U;
  return fmt::format("{} MB", (bytes + (kMegabyte / 2)) / kMegabyte);
}

void warn_of_slow_build(Entrant& entrant) {
  const std::vector<std::string>& unused = entrant.settings.decoder->unused_instructions;
  if (unused.empty()) return;
  entrant.description.notices.warn(
      WarningCode::kSlowBuild,
      fmt::format("this build of {} does not use the CPU's {}, so it may be several times slower "
                  "than one that does",
                  entrant.description.backend.engine, join(unused)),
      "do not rank engines by it; name a build for this CPU with lib=");
}

}  // namespace

EntryList::EntryList(const GenerateRequest& request)
    : request_(&request),
      models_(open_models(request.comparison)),
      runner_(request.comparison.common.runner, *request.comparison.common.observer) {
  const std::vector<BackendSpec>& backends = request.comparison.backends;
  std::set<std::string> used;
  for (const BackendSpec& backend : backends) validate_backend(runner_, backend);
  for (const LanguageModel& model : models_) {
    const std::size_t before = entrants_.size();
    for (const BackendSpec& backend : backends) {
      if (!opens_uncompiled(find_engine(runner_, backend.engine), model.workload)) continue;
      used.insert(backend.engine);
      add(model, backend);
    }
    if (entrants_.size() == before) add(model, std::nullopt);
  }
  for (const BackendSpec& backend : backends) {
    if (used.contains(backend.engine)) continue;
    const ModelRecord& first = models_.front().record;
    throw usage_error("{}: {} cannot generate from a model in {} format", first.path,
                      backend.engine, first.format)
        .with_hint("leave -b out for the format's own engine");
  }
  if (request.quality.max_kl && entrants_.size() == 1) {
    throw usage_error("--max-kl has no reference to hold {} to", models_.front().record.path)
        .with_hint("name a more precise model too");
  }
  std::vector<Description*> descriptions;
  for (Entrant& entrant : entrants_) {
    // Where each model has one backend, its name says enough.
    if (entrants_.size() == models_.size()) entrant.description.label = entrants_.front().label();
    descriptions.push_back(&entrant.description);
  }
  tell_apart(descriptions);
}

void EntryList::add(const LanguageModel& model, const std::optional<BackendSpec>& backend) {
  const RunRequest& common = request_->comparison.common;
  Description description{.model = model.record,
                          .scenario = common.scenario,
                          .seed = common.inputs.seed,
                          .device = runner_.device(),
                          .sample_count = 1};
  Notices unheard;
  BackendSpec asked = backend.value_or(
      BackendSpec{choose_backend(runner_, std::nullopt, model.workload, unheard).engine});
  if (!asked.threads) asked.threads = request_->threads;
  description.backend = choose_backend(runner_, asked, model.workload, description.notices);
  description.label = description.backend.text();
  entrants_.push_back({&runner_, &model, std::move(description)});
}

std::vector<Entrant*> EntryList::able() {
  std::vector<Entrant*> found;
  for (Entrant& entrant : entrants_) {
    if (!entrant.error) found.push_back(&entrant);
  }
  return found;
}

void EntryList::try_out() {
  Observer& observer = *request_->comparison.common.observer;
  for (Entrant& entrant : entrants_) {
    observer.on_progress("loading", std::nullopt);
    entrant.attempt([&] {
      require_room(*entrant.model, kTrial.context, "model");
      Description& description = entrant.description;
      entrant.plan =
          make_plan(entrant.model->workload, find_engine(runner_, description.backend.engine),
                    compile_target(runner_, description.backend), description.notices)
              .plan;
      observer.on_plan(entrant.label(), entrant.plan);
      LiveSession session = entrant.open({{}, {0, 1}, kTrial});
      session.run({.stage = Mark::kCheck});
      protocol::State state = session.state();
      entrant.settings = std::move(state.settings);
      entrant.trial_peak_kb = state.memory.peak_rss_kb;
      warn_of_slow_build(entrant);
    });
  }
}

// Weights that are mapped would load all the same, and each token would then time the disk.
void EntryList::require_room(const LanguageModel& model, std::int64_t context,
                             std::string_view options) const {
  const std::optional<std::int64_t> given_kb = request_->comparison.common.memory_limit_kb;
  const std::int64_t room = 1024 * given_kb.value_or(runner_.device().free_memory_kb);
  const std::int64_t weights = model.facts.weight_bytes();
  const std::int64_t per_token = model.facts.cache_bytes_per_token.value_or(0);
  if (room == 0 || (weights <= room && per_token <= (room - weights) / context)) return;
  const std::string limit =
      fmt::format(fmt::runtime(given_kb ? "--memory-limit allows {}" : "the device has {} free"),
                  whole_megabytes(room));
  if (weights > room) {
    throw engine_error("it is too large: its weights take {} of memory, and {}",
                       whole_megabytes(weights), limit)
        .with_hint("try a smaller model, or a narrower precision");
  }
  throw engine_error(
      "it is too large: its weights take {} of memory and its cache {} bytes for each of {} "
      "tokens, and {}",
      whole_megabytes(weights), per_token, context, limit)
      .with_hint(fmt::format("try a smaller {}", options));
}

}  // namespace nnlap
