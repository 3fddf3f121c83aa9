#include "host/report/text/digest.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "core/base/text.h"
#include "host/history/cells.h"
#include "host/report/text/escapes.h"
#include "host/report/text/phrases.h"
#include "host/report/text/standing.h"
#include "host/report/text/units.h"
#include "host/result/accuracy_figures.h"

namespace nnlap {
namespace {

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

std::string generation_in_brief(const GenerationTimes& times) {
  return format_time(times.first_token.value) + " TTFT" +
         (times.decode_rate ? fmt::format(", {} tokens/s", format_number(times.decode_rate->value))
                            : "");
}

// Why a figure says little of the device.
std::string_view caveat_of(const Result& result) {
  if (result.notices.has(WarningCode::kSoftwareAdapter)) return "SOFTWARE";
  return result.notices.has(WarningCode::kSlowBuild) ? "SLOW BUILD" : "";
}

std::string outcome_of(const Result& result) {
  if (result.status != Status::kOk && !result.timing) return std::string(name_of(result.status));
  if (result.expectation && !result.expectation->met()) return "NOT AS EXPECTED";
  if (result.has_wrong_outputs()) return "DIFFERS";
  return fmt::format("{}{}", result.check_status(),
                     result.status == Status::kInterrupted ? ", interrupted" : "");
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
  constexpr std::array kStandings{" WRONG", " unchecked", ""};
  return fmt::format("{}{}{}{}{}", speed_in_brief(result), accuracy_in_brief(result),
                     kStandings.at(static_cast<std::size_t>(result.standing())),
                     caveat.empty() ? "" : " ", caveat);
}

// Lowest for a result with no timing, and then by its standing.
int merit_of(const Result& result) {
  return result.timing ? static_cast<int>(result.standing()) : -1;
}

Table make_matrix(std::span<const NamedResult> cells) {
  const bool one_device = std::ranges::all_of(cells, [&](const NamedResult& named) {
    return named.cell.device == cells.front().cell.device;
  });
  Table matrix{{{"Model", "Input"}}, "ll"};
  std::map<std::string, std::size_t> columns;
  std::map<std::pair<std::string, std::string>, std::size_t> rows;
  std::map<std::pair<std::size_t, std::size_t>, const Result*> shown;
  for (const NamedResult& named : cells) {
    const CellName& cell = named.cell;
    const std::string heading = (cell.backend.empty() ? "default backend" : cell.backend) +
                                (one_device ? "" : ", " + cell.device) +
                                (cell.scenario.empty() ? "" : ", " + cell.scenario);
    const auto [column, is_new_column] = columns.try_emplace(heading, matrix.rows.front().size());
    if (is_new_column) matrix.rows.front().push_back(heading);
    const auto [row, is_new_row] = rows.try_emplace({cell.model, cell.shapes}, matrix.rows.size());
    if (is_new_row) matrix.rows.push_back({cell.model, cell.brief_shapes()});
    Page::Row& entries = matrix.rows[row->second];
    entries.resize(std::max(entries.size(), column->second + 1));
    // Of several results for one cell, the worst is shown.
    const Result*& worst = shown[{row->second, column->second}];
    if (worst != nullptr && merit_of(*worst) <= merit_of(*named.result)) continue;
    worst = named.result;
    entries[column->second] = matrix_entry(*worst);
  }
  matrix.alignment.resize(matrix.rows.front().size(), 'r');
  for (Page::Row& row : matrix.rows) row.resize(matrix.alignment.size());
  std::stable_sort(matrix.rows.begin() + 1, matrix.rows.end(),
                   [](const Page::Row& a, const Page::Row& b) { return a.front() < b.front(); });
  return matrix;
}

std::string ratio_to_winner(const NamedResult& named) {
  const Findings& findings = *named.document;
  if (!findings.winner) return "";
  const auto estimate = findings.ratio(*findings.winner, named.index());
  return estimate ? describe(*estimate) : "";
}

// A twin has the cell of another result of its command, so only its label tells it apart.
Page::Row result_row(const NamedResult& named, bool is_twin,
                     std::span<const Metric* const> columns) {
  const Result& result = *named.result;
  const CellName& cell = named.cell;
  const std::optional<Tuning>& tuning = named.document->tuning;
  const std::string variant =
      tuning ? ", " + tuning->variants[tuning->variant_of[named.index()]].name : "";
  const std::string_view caveat = caveat_of(result);
  Page::Row row{cell.model + variant, cell.brief_shapes(),
                (is_twin && !tuning ? result.label : cell.backend) +
                    (cell.scenario.empty() ? "" : ", " + cell.scenario) +
                    (caveat.empty() ? "" : fmt::format(" ({})", caveat)),
                cell.device, result.backend.precision};
  for (const Metric* metric : columns) {
    if (metric->measure != nullptr) row.emplace_back(metric->measure(result));
    row.push_back(format_figure(*metric, metric->value(result)));
    if (metric->interval_shown == IntervalShown::kAsPlusMinus)
      row.back() += plus_minus(*metric, result);
    if (has_interval_column(*metric)) row.push_back(interval_in_words(*metric, result));
  }
  row.push_back(ratio_to_winner(named));
  row.push_back(outcome_of(result));
  return row;
}

// A race's results by their paired ratios. Otherwise by model, and within one setting of a model,
// those that passed first and then the quickest.
std::vector<std::size_t> order_of(std::span<const NamedResult> results) {
  if (results.empty()) return {};
  const Findings& first = *results.front().document;
  if (first.results.size() == results.size() && first.winner) return first.ranking(*first.winner);
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> settings;
  std::vector<std::tuple<std::string_view, std::size_t, int, double>> keys;
  for (const auto& [cell, result, document] : results) {
    const std::string_view model =
        document->results.size() == results.size() ? "" : std::string_view(cell.model);
    const auto setting =
        settings.try_emplace({cell.shapes, cell.device, cell.scenario}, settings.size()).first;
    keys.emplace_back(model, setting->second, -merit_of(*result),
                      result->timing ? result->timing->summary.median : 0);
  }
  std::vector<std::size_t> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return keys[i]; });
  return order;
}

// Of the columns that name a result, takes out those that are alike in every row, and returns their
// words.
std::string take_shared_names(Table& table) {
  constexpr std::size_t kNameColumns = 5;
  std::vector<std::string> shared;
  for (std::size_t column = 0; column < kNameColumns && table.rows.size() > 2; ++column) {
    const auto rows = std::span(table.rows).subspan(1);
    const std::string value = rows.front()[column];
    if (value.empty() ||
        std::ranges::any_of(rows, [&](const Page::Row& row) { return row[column] != value; }))
      continue;
    if (value != "local")
      shared.push_back(fmt::format("{}: {}.", table.rows.front()[column], value));
    for (Page::Row& row : rows) row[column].clear();
  }
  return join(shared, " ");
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
  headings.emplace_back("Time ratio");
  table.alignment.resize(headings.size(), 'r');
  table.alignment += 'l';
  headings.emplace_back("Outputs");
  std::map<std::pair<const Findings*, CellName>, int> uses;
  for (const NamedResult& named : results) ++uses[{named.document, named.cell}];
  for (const std::size_t i : order_of(results)) {
    const NamedResult& named = results[i];
    table.add(result_row(named, uses[{named.document, named.cell}] > 1, columns),
              tone_of(*named.document, named.index()), i);
  }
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
  Digest digest{lead_of(documents), documents.size() > 1 ? make_matrix(cells) : Table(),
                make_results_table(results)};
  digest.shared = take_shared_names(digest.results);
  digest.matrix = without_empty_columns(std::move(digest.matrix));
  digest.results = without_empty_columns(std::move(digest.results));
  return digest;
}

void write_digest(Page& page, const Digest& digest) {
  const Lead& lead = digest.lead;
  page.line(lead.advice, lead.tone == Tone::kPlain ? Tone::kStrong : lead.tone);
  page.line();
  if (digest.matrix.rows.empty() && !digest.shared.empty()) page.add("  ").line(digest.shared);
  page.table(digest.matrix.rows.empty() ? digest.results : digest.matrix);
  if (!lead.cautions.empty()) page.line();
  for (const std::string& caution : lead.cautions) page.add("  ").line(caution, Tone::kCaution);
}

std::string to_markdown(const Digest& digest) {
  const Lead& lead = digest.lead;
  std::string text = fmt::format("**{}**\n\n", as_markdown(trim(lead.advice)));
  for (const std::string& reason : lead.reasons) text += as_markdown(trim(reason)) + "\n\n";
  for (const std::string& caution : lead.cautions)
    text += fmt::format("- {}\n", as_markdown(caution));
  if (!lead.cautions.empty()) text += "\n";
  if (!digest.matrix.rows.empty()) text += to_markdown(digest.matrix) + "\n";
  if (!digest.shared.empty()) text += as_markdown(digest.shared) + "\n\n";
  return text + to_markdown(digest.results);
}

}  // namespace nnlap
