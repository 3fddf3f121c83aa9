#include "host/report/text/digest_generations.h"

#include <algorithm>

#include "core/base/text.h"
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
  const auto index_of = [](const NamedResult& named) {
    return static_cast<std::size_t>(named.result - named.document->results.data());
  };
  for (const Comparison& pair : a.document->comparisons) {
    const std::optional<RatioEstimate>& estimate = pair.*leg.ratio;
    if (!estimate) continue;
    if (pair.a == index_of(a) && pair.b == index_of(b)) return estimate;
    if (pair.a == index_of(b) && pair.b == index_of(a)) return estimate->inverted();
  }
  return std::nullopt;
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
  return fmt::format("{} {} fastest{}, at {} tokens/s{}.{}", leader.result->label, leg.verb,
                     passed_over.empty() ? "" : among, format_number(leg.rate(times_in(leader))),
                     margin_of(leg, leader, behind), passed_over);
}

std::string conclude_generation_race(std::span<const NamedResult> rivals) {
  std::string text = fmt::format("At {}: ", rivals.front().cell.shapes);
  if (times_in(rivals.front()).decode_rate) text += conclude_leg(kDecodeLeg, rivals) + " ";
  return text + conclude_leg(kPrefillLeg, rivals);
}

std::string conclude_lone_generation(const NamedResult& named) {
  const GenerationTimes& times = times_in(named);
  return fmt::format(
      "{} gives its first token in {}, and prefills {}{} tokens a second{}.", named.cell.text(),
      format_time(times.first_token.value), format_number(times.prefill_rate.value),
      times.decode_rate ? " and decodes " + format_number(times.decode_rate->value) : "",
      named.result->has_wrong_outputs() ? ", but its outputs are wrong" : "");
}

}  // namespace

std::string conclude_generations(std::span<const NamedResult> rivals) {
  const auto is_wrong = [](const NamedResult& named) { return named.result->has_wrong_outputs(); };
  if (rivals.size() > 1 && std::ranges::all_of(rivals, is_wrong))
    return fmt::format("At {}: the outputs of all are wrong.", rivals.front().cell.shapes);

  std::string text = rivals.size() == 1 ? conclude_lone_generation(rivals.front())
                                        : conclude_generation_race(rivals);
  const auto slow = std::ranges::find_if(rivals, [](const NamedResult& named) {
    return named.result->notices.has(WarningCode::kSlowBuild);
  });
  if (slow != rivals.end()) {
    text += fmt::format(" This {} lacks the CPU's vector instructions.",
                        slow->result->backend.spec.engine);
  }
  return text;
}

std::string generation_in_brief(const GenerationTimes& times) {
  return format_time(times.first_token.value) + " TTFT" +
         (times.decode_rate ? fmt::format(", {} tokens/s", format_number(times.decode_rate->value))
                            : "");
}

}  // namespace nnlap
