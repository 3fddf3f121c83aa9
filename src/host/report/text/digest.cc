#include "host/report/text/digest.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/text.h"
#include "host/history/cells.h"
#include "host/report/text/assumptions.h"
#include "host/report/text/digest_generations.h"
#include "host/report/text/escapes.h"
#include "host/report/text/phrases.h"
#include "host/report/text/units.h"
#include "host/result/accuracy_figures.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostConclusions = 5;

std::string interval_in_words(const Metric& metric, const Result& result) {
  const auto interval = metric.interval(result);
  if (!interval) return "";
  if (metric.unit != Unit::kNanoseconds) {
    return fmt::format("{} to {}", format_figure(metric, interval->low),
                       format_figure(metric, interval->high));
  }
  const TimeUnit unit(*metric.value(result));
  return fmt::format("{} to {}", unit.number(interval->low), unit.with_unit(interval->high));
}

// " ±2%", by the interval's longer arm.
std::string plus_minus(const Metric& metric, const Result& result) {
  const auto interval = metric.interval(result);
  if (!interval) return "";
  return fmt::format(" ±{:.0f}%", std::ceil(100 * interval->relative_reach(*metric.value(result))));
}

bool has_interval_column(const Metric& metric) {
  return metric.interval != nullptr && metric.interval_shown == IntervalShown::kInAColumn;
}

bool has_generated(const Result& result) { return result.generation && result.generation->times; }

// Why a figure says little of the device.
std::string_view caveat_of(const Result& result) {
  if (result.notices.has(WarningCode::kSoftwareAdapter)) return "SOFTWARE";
  return result.notices.has(WarningCode::kSlowBuild) ? "SLOW BUILD" : "";
}

std::string speed_in_words(const Result& result) {
  const Timing& timing = *result.timing;
  if (timing.throughput)
    return format_number(timing.throughput->per_second) + " inferences a second";
  const std::string interval = interval_in_words(metric_named("median"), result);
  return format_time(timing.summary.median) +
         (interval.empty() ? "" : fmt::format(" (95% interval {})", interval));
}

std::string outcome_of(const Result& result) {
  if (result.status != Status::kOk && !result.timing) return std::string(name_of(result.status));
  if (result.expectation && !result.expectation->met()) return "NOT AS EXPECTED";
  if (result.has_wrong_outputs()) return "DIFFERS";
  return fmt::format("{}{}", result.check_status(),
                     result.status == Status::kInterrupted ? ", interrupted" : "");
}

std::string conclude_planning(const NamedResult& chosen) {
  const Findings& findings = *chosen.document;
  const Result& winner = *chosen.result;
  const double gain = findings.planned_speedup().value_or(1);
  const auto is_ahead = [&](const Result& other) {
    return other.timing && !other.timing->throughput && !other.has_wrong_outputs() &&
           other.timing->summary.median < winner.timing->summary.median;
  };
  const char* const otherwise = std::ranges::any_of(findings.results, is_ahead)
                                    ? " None with a lower median proved clearly faster."
                                    : "";
  return fmt::format(
      "For {}, the planner chose {}: {}.{}", chosen.cell.model, winner.label,
      speed_in_words(winner),
      gain > 1 ? fmt::format(" That is {:.2f} times the speed of the best single backend.", gain)
               : otherwise);
}

std::string conclude_tuning(const NamedResult& named) {
  const Findings& findings = *named.document;
  const Tuning& tuning = *findings.tuning;
  if (!findings.winner)
    return fmt::format("For {}, nothing was chosen: {}.", named.cell.model, tuning.why_no_winner);
  const Result& winner = *named.result;
  std::string text = fmt::format("For {}, the fastest within the accuracy budget is {}: {}.",
                                 named.cell.model, winner.label, speed_in_words(winner));
  if (tuning.confirmation)
    text +=
        fmt::format(" That is {:.2f} times the original's speed.", findings.tuned_speedup()->ratio);
  return text;
}

std::string conclude_race(const NamedResult& fastest) {
  const Findings& findings = *fastest.document;
  const Result& winner = *fastest.result;
  std::vector<std::string> level;
  std::optional<std::pair<double, std::string>> next;
  for (std::size_t i = 0; i < findings.results.size(); ++i) {
    const Result& other = findings.results[i];
    const auto estimate = findings.ratio(*findings.winner, i);
    if (!estimate || other.has_wrong_outputs()) continue;
    if (estimate->verdict() != Verdict::kSlower)
      level.push_back(fmt::format("{} ({})", other.label, in_words(*estimate)));
    const std::pair behind(estimate->ratio, other.label);
    next = std::min(next.value_or(behind), behind);
  }
  const std::string& model = fastest.cell.model;
  const std::string lead = fmt::format("{} is fastest{}: {}{}.", winner.label,
                                       contains(winner.label, model) ? "" : " on " + model,
                                       speed_in_words(winner), describe_assumptions(winner));
  if (!level.empty())
    return fmt::format("{} It is not clearly ahead of {}.", lead, join(level, "; "));
  return next ? fmt::format("{} The next, {}, takes {:.2f} times as long.", lead, next->second,
                            next->first)
              : lead;
}

std::string conclude_one(const CellName& cell, const Result& result) {
  if (!result.timing)
    return fmt::format("{} has no timing: {}", cell.text(),
                       result.error ? error_line(result) : "it was interrupted");
  std::string text =
      fmt::format("{} {} {}{}.", cell.text(), result.timing->throughput ? "makes" : "takes",
                  speed_in_words(result), describe_assumptions(result));
  if (!result.profile || result.profile->operators.empty()) return text;
  const OperatorTime& slowest =
      *std::ranges::max_element(result.profile->operators, {}, &OperatorTime::time);
  return text + fmt::format(" The slowest operator in its profile is {} ({}), at {}.", slowest.name,
                            slowest.type, format_time(slowest.time));
}

std::vector<std::string> conclude(std::span<const NamedResult> results,
                                  std::span<const NamedResult> cells) {
  // Generations are rivals only within a document and a setting.
  std::map<std::pair<const Findings*, std::string>, std::vector<NamedResult>> races;
  for (const NamedResult& named : results) {
    if (has_generated(*named.result)) races[{named.document, named.cell.shapes}].push_back(named);
  }
  std::vector<std::string> sentences;
  for (const NamedResult& named : results) {
    const Findings& findings = *named.document;
    if (has_generated(*named.result)) {
      const std::vector<NamedResult>& rivals = races[{named.document, named.cell.shapes}];
      if (named.result == rivals.front().result) sentences.push_back(conclude_generations(rivals));
    } else if (findings.tuning) {
      if (named.result == cell_results(findings).data())
        sentences.push_back(conclude_tuning(named));
    } else if (!findings.winner) {
      sentences.push_back(conclude_one(named.cell, *named.result));
    } else if (named.result == &findings.results[*findings.winner]) {
      sentences.push_back(findings.planning ? conclude_planning(named) : conclude_race(named));
    }
  }
  if (sentences.size() <= kMostConclusions) return sentences;
  const auto timed = std::ranges::count_if(
      cells, [](const NamedResult& cell) { return cell.result->timing.has_value(); });
  const auto passed = std::ranges::count_if(
      cells, [](const NamedResult& cell) { return cell.result->standing() == Standing::kPassed; });
  return {fmt::format("{} of {} were timed, and the outputs of {} passed the check.", timed,
                      count_of(std::ssize(cells), "cell"), passed)};
}

std::vector<std::string> find_cautions(std::span<const NamedResult> cells) {
  std::vector<std::string> cautions;
  const auto add = [&](std::string_view what, const auto& applies) {
    const auto count = std::ranges::count_if(cells, applies, &NamedResult::result);
    if (count == 0) return;
    cautions.push_back(fmt::format(
        "{}: {}{}.", what, std::ranges::find_if(cells, applies, &NamedResult::result)->cell.text(),
        count == 1 ? "" : fmt::format(", and {} more", count - 1)));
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
  add("Hot or throttled", warned_of(kHot, kThrottled));
  add("Disturbed, or too few runs", warned_of(kNoisy, kDrift, kBusy, kSharedCore, kFewSamples));
  add("Sizes or settings assumed", warned_of(kAssumedDimension, kAssumedValue));
  add("The work depends on the data, which was generated", warned_of(kDataDependent));
  add("Not decoding, since each step feeds all the tokens again", warned_of(kNotDecoding));
  return cautions;
}

std::string accuracy_in_brief(const Result& result) {
  const auto& accuracy = result.accuracy;
  if (!accuracy) return "";
  return fmt::format(", {} {}", words_for(accuracy->metric),
                     share_text(accuracy->metric, accuracy->estimate.value));
}

std::string matrix_entry(const Result& result) {
  if (!result.timing) return std::string(name_of(result.status));
  const std::string_view caveat = caveat_of(result);
  return fmt::format("{}{}{}{}{}", speed_in_brief(result), accuracy_in_brief(result),
                     result.has_wrong_outputs() ? " WRONG" : "", caveat.empty() ? "" : " ", caveat);
}

Table make_matrix(std::span<const NamedResult> cells) {
  const bool one_device = std::ranges::all_of(cells, [&](const NamedResult& named) {
    return named.cell.device == cells.front().cell.device;
  });
  Table matrix{{{"Model", "Input"}}, "ll"};
  std::map<std::string, std::size_t> columns;
  std::map<std::pair<std::string, std::string>, std::size_t> rows;
  for (const NamedResult& named : cells) {
    const CellName& cell = named.cell;
    const std::string heading = cell.backend + (one_device ? "" : ", " + cell.device) +
                                (cell.scenario.empty() ? "" : ", " + cell.scenario);
    const auto [column, is_new_column] = columns.try_emplace(heading, matrix.rows.front().size());
    if (is_new_column) matrix.rows.front().push_back(heading);
    const auto [row, is_new_row] = rows.try_emplace({cell.model, cell.shapes}, matrix.rows.size());
    if (is_new_row) matrix.rows.push_back({cell.model, cell.shapes});
    Page::Row& entries = matrix.rows[row->second];
    entries.resize(std::max(entries.size(), column->second + 1));
    if (entries[column->second].empty()) entries[column->second] = matrix_entry(*named.result);
  }
  matrix.alignment.resize(matrix.rows.front().size(), 'r');
  for (Page::Row& row : matrix.rows) row.resize(matrix.alignment.size());
  return matrix;
}

Page::Row result_row(const NamedResult& named, std::span<const Metric* const> columns) {
  const Result& result = *named.result;
  const CellName& cell = named.cell;
  const std::optional<Tuning>& tuning = named.document->tuning;
  const std::string variant =
      tuning
          ? ", " +
                tuning->variants[tuning->variant_of[&result - named.document->results.data()]].name
          : "";
  const std::string_view caveat = caveat_of(result);
  Page::Row row{cell.model + variant, cell.shapes,
                cell.backend + (cell.scenario.empty() ? "" : ", " + cell.scenario) +
                    (caveat.empty() ? "" : fmt::format(" ({})", caveat)),
                cell.device, result.backend.precision};
  for (const Metric* metric : columns) {
    if (metric->measure != nullptr) row.emplace_back(metric->measure(result));
    row.push_back(format_figure(*metric, metric->value(result)));
    if (metric->interval_shown == IntervalShown::kAsPlusMinus)
      row.back() += plus_minus(*metric, result);
    if (has_interval_column(*metric)) row.push_back(interval_in_words(*metric, result));
  }
  row.push_back(outcome_of(result));
  return row;
}

// A figure that no result has gets no column.
Table make_results_table(std::span<const NamedResult> results) {
  Table table{{{"Model", "Input", "Backend", "Device", "Precision"}}, "lllll"};
  Page::Row& headings = table.rows.front();
  std::vector<const Metric*> columns;
  for (const Metric& metric : all_metrics()) {
    const auto has_it = [&](const NamedResult& named) {
      return metric.value(*named.result) && (metric.suits_generations || !named.result->generation);
    };
    if (!metric.in_table || std::ranges::none_of(results, has_it)) continue;
    columns.push_back(&metric);
    if (metric.measure != nullptr) headings.emplace_back("Metric");
    headings.emplace_back(metric.words);
    if (has_interval_column(metric)) headings.emplace_back("95% interval");
  }
  table.alignment.resize(headings.size(), 'r');
  table.alignment += 'l';
  headings.emplace_back("Outputs");
  for (const NamedResult& named : results) table.rows.push_back(result_row(named, columns));
  return table;
}

}  // namespace

std::string format_figure(const Metric& metric, std::optional<double> value) {
  if (!value) return "";
  switch (metric.unit) {
    case Unit::kCount:
      return format_count(*value);
    case Unit::kNanoseconds:
      return format_time(*value);
    case Unit::kPerSecond:
      return format_number(*value) + "/s";
    case Unit::kKilobytes:
      return format_kilobytes(*value);
    case Unit::kShare:
      return fmt::format("{:.2f}%", 100 * *value);
    case Unit::kScore:
      return fmt::format("{:.{}f}", std::max(*value, 0.0), *value < 1 ? 4 : 2);
  }
  return "";
}

std::string speed_in_brief(const Result& result) {
  if (has_generated(result)) return generation_in_brief(*result.generation->times);
  const auto& throughput = result.timing->throughput;
  return throughput ? format_number(throughput->per_second) + "/s"
                    : format_time(result.timing->summary.median);
}

Digest make_digest(std::span<const Findings> documents) {
  const std::vector<NamedResult> results = name_results(documents);
  const std::vector<NamedResult> cells = cells_of(results);
  return {conclude(results, cells), find_cautions(cells),
          documents.size() > 1 ? make_matrix(cells) : Table(), make_results_table(results)};
}

void write_digest(Page& page, const Digest& digest) {
  const Table& table = digest.matrix.rows.empty() ? digest.results : digest.matrix;
  page.table(table.rows, table.alignment);
  if (!digest.cautions.empty()) page.line();
  for (const std::string& caution : digest.cautions) page.add("  ").line(caution, Tone::kCaution);
}

std::string to_markdown(const Digest& digest) {
  std::string text;
  for (const std::string& sentence : digest.conclusions)
    text += fmt::format("**{}**\n\n", as_markdown(trim(sentence)));
  for (const std::string& caution : digest.cautions)
    text += fmt::format("- {}\n", as_markdown(caution));
  if (!digest.cautions.empty()) text += "\n";
  if (!digest.matrix.rows.empty()) text += to_markdown(digest.matrix) + "\n";
  return text + to_markdown(digest.results);
}

}  // namespace nnlap
