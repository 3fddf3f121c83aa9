#include "host/report/text/generation_decision.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "host/history/cells.h"
#include "host/report/text/phrases.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

// In a race, one part of a generation.
struct Leg {
  const char* verb;
  std::optional<RatioEstimate> Comparison::* ratio;
  double (*rate)(const GenerationTimes&);
};

constexpr Leg kPrefillLeg{"prefills", &Comparison::prefill,
                          [](const GenerationTimes& times) { return times.prefill_rate.value; }};
constexpr Leg kDecodeLeg{"decodes", &Comparison::decode, [](const GenerationTimes& times) {
                           return times.decode_rate.value_or(Figure{}).value;
                         }};

const GenerationTimes& times_in(const NamedResult& named) {
  return *named.result->generation->times;
}

// b's time over a's.
std::optional<RatioEstimate> ratio_in(const Leg& leg, const NamedResult& a, const NamedResult& b) {
  return a.document->ratio(a.index(), b.index(), leg.ratio);
}

bool outruns(const Leg& leg, const NamedResult& a, const NamedResult& b) {
  const auto estimate = ratio_in(leg, a, b);
  return estimate ? estimate->ratio > 1 : leg.rate(times_in(a)) > leg.rate(times_in(b));
}

// As for a winner, speed decides only within the best standing.
const NamedResult& leader_in(const Leg& leg, std::span<const NamedResult> rivals) {
  return *std::ranges::max_element(rivals, [&](const NamedResult& a, const NamedResult& b) {
    if (a.result->standing() != b.result->standing())
      return a.result->standing() < b.result->standing();
    return outruns(leg, b, a);
  });
}

// How the leader stands to the others, to follow its rate.
std::string margin_of(const Leg& leg, const NamedResult& leader,
                      std::span<const NamedResult> others) {
  std::vector<std::string> level;
  std::optional<std::pair<double, std::string>> next;
  for (const NamedResult& other : others) {
    const auto estimate = ratio_in(leg, leader, other);
    if (!estimate) continue;
    if (estimate->verdict() != Verdict::kSlower)
      level.push_back(fmt::format("{} ({})", other.result->label, in_words(*estimate)));
    const std::pair behind(estimate->ratio, other.result->label);
    next = std::min(next.value_or(behind), behind);
  }
  if (!level.empty()) return ", but is not clearly ahead of " + join(level, "; ");
  if (!next) return "";
  return fmt::format("; the next, {}, takes {:.2f} times as long", next->second, next->first);
}

bool leads_clearly(const Leg& leg, const NamedResult& leader, std::span<const NamedResult> rivals) {
  return rivals.size() > 1 && std::ranges::all_of(rivals, [&](const NamedResult& other) {
           if (&other == &leader || other.result->standing() < leader.result->standing())
             return true;
           const auto estimate = ratio_in(leg, leader, other);
           return estimate && estimate->verdict() == Verdict::kSlower;
         });
}

std::string conclude_leg(const Leg& leg, std::span<const NamedResult> rivals) {
  const NamedResult& leader = leader_in(leg, rivals);
  const Standing standing = leader.result->standing();
  std::vector<NamedResult> behind;
  std::string passed_over;
  for (const NamedResult& other : rivals) {
    const bool is_wrong = other.result->has_wrong_outputs();
    if (other.result->standing() < standing && outruns(leg, other, leader)) {
      passed_over += fmt::format(" {} {} at {} tokens/s, but {}.", other.result->label, leg.verb,
                                 format_number(leg.rate(times_in(other))),
                                 is_wrong ? "its outputs are wrong" : "is unchecked");
    } else if (!is_wrong) {
      behind.push_back(other);
    }
  }
  const char* const among =
      standing == Standing::kPassed ? " of those that passed" : " of those not found wrong";
  // The leader goes by paired ratios, so in a close race another's median may be higher.
  const std::string rank = leads_clearly(leg, leader, rivals)
                               ? fmt::format(" fastest{},", passed_over.empty() ? "" : among)
                               : "";
  return fmt::format("{} {}{} at {} tokens/s{}.{}", leader.result->label, leg.verb, rank,
                     format_number(leg.rate(times_in(leader))), margin_of(leg, leader, behind),
                     passed_over);
}

std::string conclude_setting(std::span<const NamedResult> rivals) {
  const GenerationTimes& times = times_in(rivals.front());
  const auto is_wrong = [](const NamedResult& named) { return named.result->has_wrong_outputs(); };
  if (rivals.size() == 1) {
    return fmt::format(
        "{} gives its first token in {}, and prefills {}{} tokens a second{}.",
        rivals.front().result->label, format_time(times.first_token.value),
        format_number(times.prefill_rate.value),
        times.decode_rate ? " and decodes " + format_number(times.decode_rate->value) : "",
        is_wrong(rivals.front()) ? ", but its outputs are wrong" : "");
  }
  if (std::ranges::all_of(rivals, is_wrong)) return "the outputs of all are wrong.";
  return (times.decode_rate ? conclude_leg(kDecodeLeg, rivals) + " " : "") +
         conclude_leg(kPrefillLeg, rivals);
}

// Generations are rivals only within a setting.
std::vector<std::vector<NamedResult>> by_setting(std::span<const NamedResult> results) {
  std::vector<std::vector<NamedResult>> settings;
  for (const NamedResult& named : results) {
    if (!has_generated(*named.result)) continue;
    const auto rivals = std::ranges::find(
        settings, named.cell.shapes, [](const auto& each) { return each.front().cell.shapes; });
    (rivals == settings.end() ? settings.emplace_back() : *rivals).push_back(named);
  }
  return settings;
}

// By its depth, if that is all that tells it from the others.
std::string name_setting(const NamedResult& named,
                         std::span<const std::vector<NamedResult>> settings) {
  const GenerationSetting& setting = named.result->generation->setting;
  const auto has_its_prompt = [&](const std::vector<NamedResult>& rivals) {
    return rivals.front().result->generation->setting.prompt_tokens == setting.prompt_tokens;
  };
  return settings.size() > 1 && std::ranges::all_of(settings, has_its_prompt)
             ? fmt::format("depth {}", setting.depth)
             : describe(setting);
}

}  // namespace

Lead advise_on_generations(const Findings& findings, const Findings& brief) {
  const auto settings = by_setting(name_results({&brief, 1}));
  const NamedResult& first = settings.front().front();
  const Leg& leg = times_in(first).decode_rate ? kDecodeLeg : kPrefillLeg;
  Lead lead;
  std::vector<std::string> clear_leaders;
  std::set<double> rates;
  Standing standing = Standing::kPassed;
  for (const std::vector<NamedResult>& rivals : settings) {
    lead.reasons.push_back(
        fmt::format("At {}: {}", name_setting(rivals.front(), settings), conclude_setting(rivals)));
    const NamedResult& leader = leader_in(leg, rivals);
    if (leads_clearly(leg, leader, rivals))
      clear_leaders.push_back(findings.results[leader.index()].label);
    rates.insert(leg.rate(times_in(leader)));
    standing = std::min(standing, leader.result->standing());
  }
  const std::string rate =
      fmt::format("{}{} tokens a second", format_number(*rates.begin()),
                  rates.size() == 1 ? "" : " to " + format_number(*rates.rbegin()));
  const auto has_rivals = [](const auto& rivals) { return rivals.size() > 1; };
  if (standing == Standing::kWrong) {
    lead.advice =
        fmt::format("Do not ship {}: the outputs are wrong.",
                    std::ranges::any_of(settings, has_rivals) ? "any of these" : first.cell.model);
    lead.tone = Tone::kBad;
  } else if (std::ranges::none_of(settings, has_rivals)) {
    lead.advice = fmt::format("{} {} {}.", first.cell.model, leg.verb, rate);
  } else if (clear_leaders.empty()) {
    lead.advice = fmt::format("None {} clearly fastest.", leg.verb);
  } else if (std::ranges::count(clear_leaders, clear_leaders.front()) < std::ssize(clear_leaders)) {
    lead.advice = fmt::format("Choose by the setting: none {} fastest at every one.", leg.verb);
  } else {
    lead.advice = fmt::format(
        "{} {} fastest{}.", clear_leaders.front(), leg.verb,
        clear_leaders.size() == settings.size() ? ", at " + rate : " where the race could tell");
  }
  return lead;
}

}  // namespace nnlap
