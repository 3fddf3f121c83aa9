#include "host/report/text/decision.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "host/history/cells.h"
#include "host/report/text/assumptions.h"
#include "host/report/text/generation_decision.h"
#include "host/report/text/phrases.h"
#include "host/report/text/standing.h"
#include "host/report/text/units.h"
#include "host/result/accuracy_figures.h"

namespace nnlap {
namespace {

// "takes 1.20 ms", or "makes 830 inferences a second".
std::string speed_in_words(const Timing& timing) {
  if (timing.throughput)
    return fmt::format("makes {} inferences a second",
                       format_number(timing.throughput->per_second));
  return "takes " + format_time(timing.summary.median);
}

std::string speed_in_full(const Result& result) {
  const Timing& timing = *result.timing;
  std::string text = speed_in_words(timing);
  if (const auto& interval = timing.median_interval; interval && !timing.throughput) {
    const TimeUnit unit(timing.summary.median);
    text += fmt::format(" (95% interval {} to {})", unit.number(interval->low),
                        unit.with_unit(interval->high));
  }
  return text + describe_assumptions(result);
}

std::string outputs_in_words(const Result& result) {
  const Check& check = result.check;
  if (result.expectation && !result.expectation->met()) return "Its outputs are not as expected.";
  if (check.status == Agreement::kDiffers)
    return fmt::format("Its outputs differ from those of {}.", check.against);
  if (check.status == Agreement::kUnchecked)
    return fmt::format("Its outputs are unchecked{}{}.", check.reason.empty() ? "" : ": ",
                       check.reason);
  if (const auto& accuracy = result.accuracy; accuracy && accuracy->original != result.label) {
    return fmt::format("Its outputs pass the check, with a {} of {}.", words_for(accuracy->metric),
                       share_text(accuracy->metric, accuracy->estimate));
  }
  return "Its outputs pass the check.";
}

// "It takes 1.20 ms (95% interval ...). Its outputs pass the check."
std::string record_of(const Result& result) {
  return fmt::format("It {}. {}", speed_in_full(result), outputs_in_words(result));
}

std::string where_to_start(const Profile& profile) {
  constexpr double kLeastShareAtStake = 0.1;
  constexpr std::array kSubjects{"the operators that fell back", "the changes of layout",
                                 "the operators far under the roofline",
                                 "what another backend runs faster"};
  const auto percent = [&](double time) { return 100 * time / std::max(profile.run_time, time); };
  if (!profile.advice.empty() &&
      profile.advice.front().time >= kLeastShareAtStake * profile.run_time) {
    const Advice& first = profile.advice.front();
    return fmt::format("Start with {}: {:.0f}% of the time is at stake.",
                       kSubjects.at(static_cast<std::size_t>(first.kind)), percent(first.time));
  }
  const TypeTime type = profile.by_type().front();
  return fmt::format("Start with {}, which takes {:.0f}% of the time.", type.type,
                     percent(type.time));
}

class Adviser {
 public:
  Adviser(const Findings& findings, const Findings& brief)
      : whole_(&findings),
        brief_(&brief),
        results_(brief.results),
        named_(name_results({&brief, 1})) {}

  Lead advise() const {
    Lead lead = decide();
    if (const Result* const subject = find_subject()) qualify(lead, *subject);
    return lead;
  }

 private:
  // The result that the advice is about, or one of them.
  const Result* find_subject() const {
    if (brief_->winner) return &results_[*brief_->winner];
    const auto timed =
        std::ranges::find_if(results_, [](const Result& each) { return each.timing.has_value(); });
    return timed == results_.end() ? nullptr : &*timed;
  }

  // A winner answers for itself, and so does the leader of a generation's setting.
  bool rests_on_unchecked_outputs() const {
    const auto is_unchecked = [](const Result& result) {
      return result.timing && result.standing() == Standing::kUnchecked;
    };
    if (brief_->winner && !brief_->gate) return is_unchecked(results_[*brief_->winner]);
    if (results_.front().generation)
      return std::ranges::count(results_, Standing::kPassed, &Result::standing) == 0;
    return std::ranges::any_of(results_, is_unchecked);
  }

  // Adds what a reader of the advice alone must not miss.
  void qualify(Lead& lead, const Result& subject) const {
    std::string doubts;
    if (lead.tone != Tone::kBad && rests_on_unchecked_outputs()) {
      if (brief_->winner && !brief_->gate && !subject.generation) {
        lead.advice = fmt::format("{} is in the lead, but its outputs are unchecked.",
                                  label_of(*brief_->winner));
      } else {
        doubts = "; the outputs are unchecked";
      }
      lead.tone = Tone::kCaution;
    }
    if (lead.tone != Tone::kBad &&
        std::ranges::count(results_, Status::kInterrupted, &Result::status) > 0) {
      doubts += "; the command did not finish";
      lead.tone = Tone::kCaution;
    }
    const std::string scenario =
        subject.scenario.is_plain() ? "" : fmt::format(" ({})", describe(subject.scenario));
    lead.advice.insert(lead.advice.size() - 1, scenario + doubts);
  }

  Lead decide() const {
    if (results_.empty()) return {"Nothing was measured.", Tone::kBad};
    if (std::ranges::none_of(results_, [](const Result& each) { return each.timing.has_value(); }))
      return on_failure();
    if (std::ranges::any_of(results_, has_generated))
      return advise_on_generations(*whole_, *brief_);
    if (brief_->tuning) return on_tuning(*brief_->tuning);
    if (brief_->planning) return on_planning(*brief_->planning);
    if (results_.size() == 1) return on_one(results_.front());
    if (is_shape_sweep(results_)) return on_sweep();
    return brief_->gate ? on_gate(*brief_->gate) : on_race();
  }

  const std::string& model() const { return named_.front().cell.model; }
  const std::string& label_of(std::size_t result) const { return whole_->results[result].label; }

  Lead on_failure() const {
    const Result& first = results_.front();
    return {model() + " has no timing.",
            Tone::kBad,
            {first.error ? error_line(first) : "It was interrupted."}};
  }

  Lead on_one(const Result& result) const {
    const std::string& backend = named_.front().cell.backend;
    Lead lead{fmt::format("{} {} on {}.", model(), speed_in_words(*result.timing), backend),
              tone_of(result),
              {record_of(result)}};
    if (result.has_wrong_outputs()) {
      lead.advice = fmt::format("Do not ship {} on {}: its outputs are wrong.", model(), backend);
    } else if (const auto& profile = result.profile; profile && !profile->operators.empty()) {
      const OperatorTime& slowest =
          *std::ranges::max_element(profile->operators, {}, &OperatorTime::time);
      lead.advice = where_to_start(*profile);
      lead.reasons = {fmt::format("{} {} on {}. {}", model(), speed_in_full(result), backend,
                                  outputs_in_words(result)),
                      fmt::format("The slowest single operator is {} ({}), at {}.",
                                  last_characters(slowest.name, kLongestName), slowest.type,
                                  format_time(slowest.time))};
    }
    return lead;
  }

  Lead on_sweep() const {
    std::vector<const Result*> timed;
    for (const Result& result : results_) {
      if (result.timing) timed.push_back(&result);
    }
    const auto [least, most] = std::ranges::minmax(
        timed, {}, [](const Result* result) { return result->timing->summary.median; });
    const std::string& backend = named_.front().cell.backend;
    const auto& best = least->timing->throughput;
    const auto& worst = most->timing->throughput;
    const std::string range =
        best && worst
            ? fmt::format("makes {} to {} inferences a second", format_number(worst->per_second),
                          format_number(best->per_second))
            : fmt::format("takes {} to {}", format_time(least->timing->summary.median),
                          format_time(most->timing->summary.median));
    Lead lead{fmt::format("{} {} on {}.", model(), range, backend)};
    for (const Result* result : {least, most})
      lead.reasons.push_back(
          fmt::format("At {}, it {}.", row_label(*result, results_), speed_in_full(*result)));
    if (const auto wrong = std::ranges::count_if(results_, &Result::has_wrong_outputs); wrong > 0) {
      lead.advice = fmt::format("Do not ship {} on {}: its outputs are wrong at {} of {} shapes.",
                                model(), backend, wrong, results_.size());
      lead.tone = Tone::kBad;
    }
    return lead;
  }

  // How the winner stands to the rest.
  std::vector<std::string> margins(std::size_t winner) const {
    std::vector<std::string> sentences;
    const std::vector<std::size_t> rivals = close_rivals(*brief_);
    if (!rivals.empty()) {
      sentences.push_back(fmt::format(
          "It is not clearly ahead of {} ({}){}.", results_[rivals.front()].label,
          in_words(*brief_->ratio(winner, rivals.front())),
          rivals.size() == 1 ? "" : fmt::format(", nor of {} more", rivals.size() - 1)));
    }
    bool has_named_quicker = false;
    for (const std::size_t i : brief_->ranking(winner)) {
      const auto estimate = brief_->ratio(winner, i);
      if (!estimate) continue;
      if (results_[i].standing() >= results_[winner].standing()) {
        if (rivals.empty())
          sentences.push_back(fmt::format("The next, {}, takes {:.2f} times as long.",
                                          results_[i].label, estimate->ratio));
        break;
      }
      if (estimate->ratio >= 1 || std::exchange(has_named_quicker, true)) continue;
      sentences.push_back(fmt::format("{} took less time, but its outputs are {}.",
                                      results_[i].label,
                                      results_[i].has_wrong_outputs() ? "wrong" : "unchecked"));
    }
    return sentences;
  }

  Lead on_race() const {
    if (!brief_->winner) return {"Use none of these: no outputs were right.", Tone::kBad};
    const std::size_t winner = *brief_->winner;
    Lead lead{fmt::format("Use {}{}.", label_of(winner),
                          close_rivals(*brief_).empty() ? "" : ", though its lead is not clear"),
              tone_of(*brief_, winner), margins(winner)};
    lead.reasons.insert(lead.reasons.begin(), record_of(results_[winner]));
    return lead;
  }

  Lead on_gate(const Gate& gate) const {
    const std::string limit = fmt::format("over {:g}% slower", gate.percent);
    Lead lead{fmt::format("The gate passed: none is {}.", limit), Tone::kGood};
    if (!gate.wrong.empty()) {
      lead = {fmt::format("The gate failed: the outputs of {} are wrong.",
                          label_of(gate.wrong.front())),
              Tone::kBad};
    } else if (!gate.too_slow.empty()) {
      lead = {fmt::format("The gate failed: {} is {}.", label_of(gate.too_slow.front()), limit),
              Tone::kBad};
    } else if (std::ranges::count(results_, Status::kOk, &Result::status) < std::ssize(results_)) {
      lead = {"The gate is not decided, since not all were measured.", Tone::kBad};
    } else if (!gate.in_doubt.empty()) {
      lead = {
          fmt::format("The gate passed, but {} may be {}.", label_of(gate.in_doubt.front()), limit),
          Tone::kCaution};
    }
    for (std::size_t i = 1; i < results_.size(); ++i) {
      if (!brief_->ratio(0, i)) continue;
      lead.reasons.push_back(fmt::format("{} takes {} the time of {}.", results_[i].label,
                                         describe(*brief_->ratio_at(gate, i)),
                                         results_.front().label));
    }
    return lead;
  }

  Lead on_planning(const Planning& planning) const {
    if (!brief_->winner) return {fmt::format("No plan was chosen for {}.", model()), Tone::kBad};
    const std::size_t winner = *brief_->winner;
    const Result& chosen = results_[winner];
    Lead lead{fmt::format("Run {} whole on {}.", model(), label_of(winner)),
              tone_of(*brief_, winner),
              {record_of(chosen)}};
    if (const auto& plan = chosen.backend.plan; plan && plan->segments.size() > 1) {
      lead.advice = fmt::format("Split {} into {} segments.", model(), plan->segments.size());
      if (const auto& confirmation = planning.confirmation; confirmation && planning.best_single) {
        lead.reasons.push_back(fmt::format("That is {} the speed of the best single backend, {}{}.",
                                           describe(confirmation->inverted()),
                                           results_[*planning.best_single].label,
                                           confirmation->verdict() == Verdict::kFaster
                                               ? ""
                                               : ", though the race could not confirm a gain"));
      }
    } else if (!planning.why_no_split.empty()) {
      lead.reasons.push_back(fmt::format("It is not split: {}.", planning.why_no_split));
    } else if (planning.best_split) {
      lead.reasons.emplace_back("No split was both clearly faster and right.");
    }
    return lead;
  }

  Lead on_tuning(const Tuning& tuning) const {
    if (!brief_->winner)
      return {fmt::format("No variant of {} was chosen.", model()),
              Tone::kCaution,
              {fmt::format("The cause: {}.", tuning.why_no_winner)}};
    const std::size_t winner = *brief_->winner;
    Lead lead{fmt::format("Ship {} as {}.", model(), label_of(winner)),
              tone_of(*brief_, winner),
              {record_of(results_[winner])}};
    if (tuning.confirmation)
      lead.reasons.push_back(
          fmt::format("That is {} the original's speed.", describe(*brief_->tuned_speedup())));
    if (!tuning.accuracy_budget.empty())
      lead.reasons.push_back(
          fmt::format("It is the fastest that was found within the accuracy budget, which is {}.",
                      tuning.accuracy_budget));
    return lead;
  }

  static constexpr std::size_t kLongestName = 60;

  const Findings* whole_;
  const Findings* brief_;
  std::span<const Result> results_;  // With brief labels.
  std::vector<NamedResult> named_;
};

}  // namespace

Lead advise(const Findings& findings, const Findings& brief) {
  return Adviser(findings, brief).advise();
}

}  // namespace nnlap
