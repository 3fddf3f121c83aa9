#include "host/report/text/lead.h"

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "host/history/cells.h"
#include "host/report/text/brief_labels.h"
#include "host/report/text/decision.h"
#include "host/report/text/phrases.h"

namespace nnlap {
namespace {

std::vector<std::string> find_cautions(std::span<const NamedResult> cells, bool is_one_command) {
  std::vector<std::string> cautions;
  const auto add = [&](std::string_view what, const auto& applies) {
    const auto count = std::ranges::count_if(cells, applies, &NamedResult::result);
    if (count == 0) return;
    const NamedResult& first = *std::ranges::find_if(cells, applies, &NamedResult::result);
    const std::string name =
        is_one_command ? row_label(*first.result, first.document->results) : first.cell.text();
    const std::string more = count == 1 ? "" : fmt::format(", and {} more", count - 1);
    cautions.push_back(count == std::ssize(cells) ? fmt::format("{}.", what)
                                                  : fmt::format("{}: {}{}.", what, name, more));
  };
  const auto warned_of = [](auto... codes) {
    return [=](const Result* result) { return (result->notices.has(codes) || ...); };
  };
  using enum WarningCode;
  add("Failed", [](const Result* result) { return result->status == Status::kFailed; });
  add("Wrong outputs", &Result::has_wrong_outputs);
  add("The accuracy budget is not settled", warned_of(kUnsettledBudget));
  add("Not finished", [](const Result* result) { return result->status == Status::kInterrupted; });
  add("On a software adapter, not a GPU", warned_of(kSoftwareAdapter));
  add("On a build that lacks the CPU's vector instructions", warned_of(kSlowBuild));
  add("Deadlines were missed", warned_of(kMissedDeadlines));
  add("Hot or throttled", warned_of(kHot, kThrottled));
  add("Disturbed, or too few runs", warned_of(kNoisy, kDrift, kBusy, kSharedCore, kFewSamples));
  add("Sizes or settings assumed", warned_of(kAssumedDimension, kAssumedValue));
  add("The work depends on the data, which was generated", warned_of(kDataDependent));
  add("Not decoding, since each step feeds all the tokens again", warned_of(kNotDecoding));
  return cautions;
}

// Cells are timed apart, so this goes by their medians and gives no verdict.
std::string name_quickest_backends(std::span<const NamedResult> cells) {
  std::map<CellName, std::vector<const NamedResult*>> rivals;
  for (const NamedResult& named : cells) {
    const Result& result = *named.result;
    if (!result.timing || result.timing->throughput || result.standing() != Standing::kPassed)
      continue;
    CellName but_for_backend = named.cell;
    but_for_backend.backend.clear();
    rivals[but_for_backend].push_back(&named);
  }
  std::map<std::string, std::int64_t> leads;
  std::int64_t contests = 0;
  for (const auto& [name, rival] : rivals) {
    const auto [quickest, slowest] = std::ranges::minmax(
        rival, {}, [](const NamedResult* named) { return named->result->timing->summary.median; });
    if (quickest->cell.backend == slowest->cell.backend) continue;
    ++leads[quickest->cell.backend];
    ++contests;
  }
  if (leads.empty()) return "";
  const auto& [backend, count] =
      *std::ranges::max_element(leads, {}, [](const auto& each) { return each.second; });
  return fmt::format("Of the backends that passed, {} has the lowest median in {} of {}.", backend,
                     count, count_of(contests, "case"));
}

// Such a command fails though each of its cells may be in order.
bool is_unmet(const Findings& findings) {
  return findings.gate ? findings.gate->failed() : findings.is_a_search() && !findings.winner;
}

std::string advice_with_model(const Findings& findings) {
  std::string advice = advise(findings, findings).advice;
  if (findings.results.empty()) return advice;
  const std::string model = name_results({&findings, 1}).front().cell.model;
  return contains(advice, model) ? advice : fmt::format("{}: {}", model, advice);
}

Lead advise_on_many(std::span<const Findings> documents, std::span<const NamedResult> cells) {
  constexpr std::size_t kMostCommandsNamed = 5;
  const auto count = [&](const auto& applies) {
    return std::ranges::count_if(cells,
                                 [&](const NamedResult& named) { return applies(*named.result); });
  };
  const auto timed = count([](const Result& result) { return result.timing.has_value(); });
  const auto passed = count(
      [](const Result& result) { return result.timing && result.standing() == Standing::kPassed; });
  const auto amiss = count([](const Result& result) {
    return result.status != Status::kOk || result.has_wrong_outputs();
  });
  const std::string all = count_of(std::ssize(cells), "cell");
  Lead lead{fmt::format("All {} ran, and passed the check.", all), Tone::kGood};
  if (amiss > 0) {
    lead = {fmt::format("Look into {} of {}: failed, unfinished or wrong.", amiss, all),
            Tone::kBad};
  } else if (passed < timed) {
    lead = {fmt::format("All {} ran, but the outputs of {} are unchecked.", all, timed - passed),
            Tone::kCaution};
  }
  if (passed < std::ssize(cells))
    lead.reasons.push_back(fmt::format(
        "{} of {} were timed, and the outputs of {} passed the check.", timed, all, passed));

  const auto unmet = std::ranges::count_if(documents, is_unmet);
  if (unmet > 0 && amiss == 0) {
    lead.advice = fmt::format("Look into {}: a gate failed, or a search chose nothing.",
                              count_of(unmet, "command"));
    lead.tone = Tone::kBad;
  }
  const bool are_few = documents.size() <= kMostCommandsNamed;
  for (const Findings& findings : documents) {
    if (are_few || (is_unmet(findings) && lead.reasons.size() <= kMostCommandsNamed))
      lead.reasons.push_back(advice_with_model(findings));
  }
  if (const std::string quickest = name_quickest_backends(cells); !are_few && !quickest.empty())
    lead.reasons.push_back(quickest);
  return lead;
}

}  // namespace

Lead lead_of(std::span<const Findings> documents) {
  if (documents.size() != 1) {
    const std::vector<NamedResult> cells = cells_of(name_results(documents));
    Lead lead = advise_on_many(documents, cells);
    lead.cautions = find_cautions(cells, false);
    return lead;
  }
  const BriefFindings brief(documents.front());
  Lead lead = advise(documents.front(), brief.findings);
  if (!brief.shared_options.empty())
    lead.reasons.push_back(fmt::format("Every candidate has {}.", join(brief.shared_options, ",")));
  lead.cautions = find_cautions(cells_of(name_results({&brief.findings, 1})), true);
  return lead;
}

}  // namespace nnlap
