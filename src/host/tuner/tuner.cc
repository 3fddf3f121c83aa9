#include "host/tuner/tuner.h"

#include <set>

#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "host/tuner/folder.h"
#include "host/tuner/record.h"

namespace nnlap {
namespace {

// The shares of the time budget by which each stage should be over.
constexpr double kVariantsScreenedBy = 0.42;
constexpr double kJudgedBy = 0.55;
constexpr double kMixedBy = 0.72;
constexpr double kThreadsTriedBy = 0.76;
constexpr double kChosenBy = 0.92;
constexpr double kReportFilledBy = 0.95;

// The report is not worth a long wait after the choice.
constexpr double kShareForTheReport = 0.08;
constexpr double kSlowestOnTheFront = 2;  // A pace.
constexpr Nanoseconds kLeastLayerTime = 3 * kSecond;

// A tool that is cut off leaves nothing to resume from, so each call gets at least this.
constexpr Nanoseconds kLeastToolTime = 60 * kSecond;

constexpr std::size_t kLeadersOnOtherThreads = 3;

class Tuner {
 public:
  explicit Tuner(const TuneRequest& request)
      : request_(&request),
        budget_(request.budget, *request.comparison.common.observer),
        comparison_(of_the_model(request.comparison)),
        runner_(comparison_.common.runner, budget_),
        variants_(runner_, comparison_.common),
        set_(comparison_, runner_, variants_.original(), budget_) {}

  Findings tune() {
    Choice choice;
    bool interrupted = false;
    try {
      const std::vector<Recipe> recipes = wanted_recipes();
      if (set_.screen_original()) {
        choice = search(recipes);
      } else {
        tuning_.why_no_winner = "no backend runs the original at its own precision";
      }
    } catch (const Interrupted&) {
      if (!set_.has_yardstick()) throw;
      tuning_.why_no_winner = "it was interrupted; the same command goes on from here";
      interrupted = true;
    }
    Findings findings = findings_of(variants_, set_, choice, summary());
    for (Result& result : findings.results) {
      if (interrupted && !result.error) result.status = Status::kInterrupted;
    }
    if (choice.winner != nullptr) deliver(*choice.winner, findings);
    findings.tuning->elapsed = budget_.spent();
    return findings;
  }

 private:
  ComparisonRequest of_the_model(ComparisonRequest comparison) {
    comparison.common.model.path = comparison.models.front();
    comparison.common.inputs.holds_few = true;
    comparison.common.observer = &budget_;
    return comparison;
  }

  Nanoseconds tool_time() const { return std::max(budget_.left_until(kMixedBy), kLeastToolTime); }

  // Every other variant is made from the lossless one, so that is always among them.
  std::vector<Recipe> wanted_recipes() {
    budget_.report("reading the model");
    std::vector<Recipe> recipes = variants_.maker().recipes(tool_time());
    const std::vector<std::string>& named = request_->recipes;
    std::vector<std::string> offered(recipes.size());
    std::ranges::transform(recipes, offered.begin(), &Recipe::name);
    for (const std::string& name : named) {
      if (std::ranges::count(offered, name) != 0) continue;
      throw usage_error("--recipe: '{}' is no recipe for this model", name)
          .with_hint("choose from " + join(offered));
    }
    std::erase_if(recipes, [&](const Recipe& recipe) {
      return !named.empty() && !recipe.is_lossless && std::ranges::count(named, recipe.name) == 0;
    });
    return recipes;
  }

  Choice search(std::span<const Recipe> recipes) {
    if (!variants_.judged_samples().empty())
      judge_.emplace(set_, variants_.judged_samples(), budget_);
    if (judge_ && !judge_->has_standard()) {
      tuning_.why_no_winner = "the original's own outputs fail the check on every backend";
      return {};
    }
    journal_.emplace(conditions(), request_->remeasure);
    set_.resume_from(*journal_);
    screen_variants(recipes, judge_ ? kVariantsScreenedBy : kChosenBy);
    if (!judge_) {
      tuning_.why_no_winner =
          variants_.original().setup->inputs.dataset
              ? "one sample cannot both calibrate and judge; give more with --input"
              : "generated inputs say nothing of accuracy; give real samples with --input";
      return {};
    }
    judge_->record_in(*journal_);
    judge_->fastest_accepted(kJudgedBy);
    judge_->settle_doubts(kJudgedBy);
    mixer_.emplace(variants_, *lossless_, set_, *judge_, budget_);
    tuning_.skipped += mixer_->mix(kMixedBy);
    try_other_threads();
    Choice choice = hold_finals(set_, *judge_, budget_, kChosenBy);
    if (choice.winner == nullptr) {
      tuning_.why_no_winner = "no candidate is within the budget and passes the output check";
    } else {
      tuning_.skipped += count_unjudged_ahead_of(*choice.winner);
      fill_report(*choice.winner);
    }
    return choice;
  }

  // Engines' versions come from the original's screening, which is never taken from the journal.
  std::string conditions() {
    const DeviceInfo& device = runner_.device();
    const InputSet& inputs = variants_.original().setup->inputs;
    std::string text = join(
        std::vector{device.name, device.model, device.cpu, device.cpu_features, device.kernel,
                    device.build, format_cpus(device.cpus), set_.yardstick().label(),
                    comparison_.common.model.signature, variants_.original().blank.model.hash,
                    verify::hash_of(inputs.samples.front()), judge_ ? judge_->conditions() : ""});
    std::set<std::string> engines;
    for (const TunedCandidate* candidate : set_.fastest_first()) {
      const EngineIdentity& engine = candidate->timed->backend.engine;
      engines.insert(engine.version + engine.adapter.value_or(Adapter{}).name);
    }
    for (const std::string& engine : engines) text += ", " + engine;
    return text;
  }

  // The first variant that is new to the journal is always tried, so that each command gets
  // further.
  void screen_variants(std::span<const Recipe> recipes, double until) {
    bool has_got_further = false;
    for (const Recipe& recipe : recipes) {
      if (has_got_further && budget_.has_spent(until)) {
        ++tuning_.skipped;
        continue;
      }
      budget_.report("making " + recipe.name);
      const std::int64_t screened = std::ssize(set_.all()) - set_.resumed_count();
      Variant& variant = variants_.make(recipe, {}, tool_time());
      if (!variant.setup || !variant.recipe) continue;
      if (recipe.is_lossless) lossless_ = &variant;
      set_.screen_variant(variant);
      has_got_further |= std::ssize(set_.all()) - set_.resumed_count() > screened;
    }
  }

  void try_other_threads() {
    std::size_t tried = 0;
    for (TunedCandidate* candidate : set_.fastest_first()) {
      if (tried == kLeadersOnOtherThreads || budget_.has_spent(kThreadsTriedBy)) return;
      if (!candidate->verdicts.accuracy || !judge_->accepts(*candidate)) continue;
      set_.screen_other_threads(*candidate);
      ++tried;
    }
  }

  std::int64_t count_unjudged_ahead_of(const TunedCandidate& winner) {
    if (!budget_.has_spent(kJudgedBy)) return 0;
    return std::ranges::count_if(set_.fastest_first(), [&](const TunedCandidate* any) {
      return any->may_win && !any->verdicts.accuracy && any->pace->ratio < winner.pace->ratio;
    });
  }

  // Each layer's error, and the accuracy of each variant at its fastest, for the Pareto front.
  void fill_report(const TunedCandidate& winner) {
    const Variant& chosen = *winner.variant;
    if (!chosen.is_lossless()) {
      budget_.report("measuring each layer's error");
      std::vector<OperatorError> errors;
      try {
        errors = variants_.maker().layer_errors(*chosen.recipe, chosen.in_float,
                                                std::max(budget_.left_until(1), kLeastLayerTime));
      } catch (const Error& error) {
        set_.shared_notices().note("the layers' errors were not measured: " +
                                   on_one_line(error.message()));
      }
      tuning_.layers = layers_of(chosen, errors, mixer_->costs_of(*chosen.recipe));
    }
    const Nanoseconds end = budget_.spent() + budget_.part(kShareForTheReport);
    std::set<const Variant*> seen;
    for (TunedCandidate* candidate : set_.fastest_first()) {
      if (budget_.spent() > end || budget_.has_spent(kReportFilledBy)) return;
      const bool is_quick = candidate->pace->ratio < kSlowestOnTheFront;
      if (seen.insert(candidate->variant).second && is_quick) judge_->accepts(*candidate);
    }
  }

  Tuning summary() {
    Tuning tuning = tuning_;
    tuning.budget = request_->budget;
    tuning.resumed = set_.resumed_count();
    tuning.calibration_samples = static_cast<std::int64_t>(variants_.calibration_count());
    tuning.judged_samples = std::ssize(variants_.judged_samples());
    if (judge_) tuning.accuracy_budget = judge_->limits_in_words();
    return tuning;
  }

  // The figures are good whatever becomes of the files.
  void deliver(const TunedCandidate& winner, Findings& findings) {
    Notices& notices = findings.results[*findings.winner].notices;
    if (winner.variant->changes_ports) {
      notices.note(
          "the tuned model's inputs or outputs are quantised, so your code must convert them; "
          "`nnlap inspect` gives their scales, and --recipe chooses another variant");
    }
    explain_refusals(set_.fastest_first(), winner, notices);
    try {
      write_tuned(request_->folder, variants_.original(), winner, findings);
    } catch (const Interrupted&) {
      findings.results[*findings.winner].status = Status::kInterrupted;
    } catch (const std::exception&) {
      notices.warn(WarningCode::kDumpFailed,
                   "the tuned model was not written: " + current_error().message(),
                   "mend that, and tune again; the variants and their screenings are cached");
    }
  }

  const TuneRequest* request_;
  Budget budget_;
  ComparisonRequest comparison_;
  Runner runner_;
  VariantSet variants_;
  TunedSet set_;
  Variant* lossless_ = &variants_.original();
  std::optional<Journal> journal_;
  std::optional<Judge> judge_;
  std::optional<Mixer> mixer_;
  Tuning tuning_;
};

}  // namespace

Findings tune_model(const TuneRequest& request) {
  in_context("--output",
             [&] { require_room_for_tuning(request.folder, request.comparison.models.front()); });
  return Tuner(request).tune();
}

}  // namespace nnlap
