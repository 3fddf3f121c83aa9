#include "host/report/text/diff_phrases.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.h"
#include "host/report/text/digest.h"
#include "host/report/text/phrases.h"
#include "host/report/text/units.h"
#include "host/result/findings.h"

namespace nnlap {
namespace {

const Metric& rate_of(TimedPart part) {
  return metric_named(part == TimedPart::kPrefill ? "prefill_tokens" : "decode_tokens");
}

bool outputs_are(const CellDiff& cell, OutputChange::Kind kind) {
  return cell.outputs && cell.outputs->kind == kind;
}

// Empty unless both sides have the figure.
std::string figure_change(const CellDiff& cell, const Metric& metric) {
  const auto before = cell.before ? cell.before->figure(metric) : std::nullopt;
  const auto after = cell.after ? cell.after->figure(metric) : std::nullopt;
  if (!before || !after) return "";
  return fmt::format("{} → {}", format_figure(metric, before), format_figure(metric, after));
}

std::string explain_figures(const CellDiff& cell, std::span<const Metric* const> figures) {
  std::vector<std::string> pieces;
  for (const Metric* metric : figures) {
    pieces.push_back(fmt::format("{} {}: {}", metric->words,
                                 metric->better == Better::kLower ? "grew" : "fell",
                                 figure_change(cell, *metric)));
  }
  return join(pieces, "; ");
}

std::string explain_budget(const CellSide& side, const Metric& metric,
                           std::optional<double> budget) {
  const auto figure = side.figure(metric);
  return fmt::format("its budget is {}, and it {}", format_figure(metric, budget),
                     figure ? "takes " + format_figure(metric, figure) : "did not run");
}

std::string explain_outputs(const CellDiff& cell) {
  const Result& after = cell.after->result();
  if (after.expectation && !after.expectation->met()) return "its outputs are not those expected";
  if (after.check.status == Agreement::kDiffers) {
    return after.generation ? "it now fails the check: " + after.check.reason
                            : "its outputs now differ from the reference's";
  }
  return fmt::format(
      "{}{}; if that is meant, add --accept-outputs",
      after.generation ? "on the same text, " : "the same inputs give other outputs: ",
      cell.outputs->reason);
}

std::string explain_part(const CellDiff& cell, TimedPart part) {
  const TimeChange& time = *std::ranges::find(cell.parts, part, &TimeChange::part);
  return fmt::format("its {} takes {} the time", name_of(part), describe(time.estimate));
}

// Empty unless the two sides' perplexities were compared.
std::string perplexity_change(const CellDiff& cell) {
  if (outputs_are(cell, OutputChange::Kind::kNotCompared)) return "";
  return figure_change(cell, metric_named("perplexity"));
}

// Empty unless the two sides' accuracies were compared.
std::string accuracy_change(const CellDiff& cell) {
  if (!cell.accuracy || !cell.accuracy->difference) return "";
  const AccuracyMetric metric = cell.accuracy->difference->metric;
  return fmt::format("{} {} → {}", words_for(metric), share_text(metric, cell.accuracy->before),
                     share_text(metric, cell.accuracy->after));
}

std::string explain_accuracy(const CellDiff& cell) {
  if (!cell.accuracy->difference)
    return "its accuracy cannot be held to --max-drop: " + cell.accuracy->reason;
  const auto& [metric, estimate, n, paired] = *cell.accuracy->difference;
  const std::string& output = cell.accuracy->output;
  return fmt::format("its accuracy {}{}: {}, or {}, {}over {}",
                     cell.accuracy->regressed ? "fell" : "may have fallen",
                     output.empty() ? "" : fmt::format(" in output '{}'", output),
                     accuracy_change(cell), difference_text(metric, estimate),
                     paired ? "paired " : "", count_of(n, "sample"));
}

// Each reason once.
std::vector<std::string> list_uncompared(std::span<const CellDiff> cells) {
  std::map<std::pair<std::string_view, std::string>, std::int64_t> counts;
  for (const CellDiff& cell : cells) {
    if (outputs_are(cell, OutputChange::Kind::kNotCompared))
      ++counts[{"outputs were", cell.outputs->reason}];
    if (cell.accuracy && !cell.accuracy->difference && !cell.accuracy->regressed)
      ++counts[{"accuracy was", cell.accuracy->reason}];
  }
  std::vector<std::string> lines;
  for (const auto& [key, count] : counts) {
    lines.push_back(fmt::format("{} not compared{}: {}", key.first,
                                cells.size() == 1 ? "" : " in " + count_of(count, "cell"),
                                key.second));
  }
  return lines;
}

std::string verdict_of(const CellDiff& cell) {
  std::vector<std::string> kinds;
  for (const Regression& regression : cell.regressions) kinds.emplace_back(name_of(regression));
  if (!kinds.empty()) return "REGRESSED: " + join(kinds);
  std::string verdict = cell.time ? describe(cell.time->verdict, cell.time->estimate) : "new";
  if (!cell.time && cell.before)
    verdict = cell.after && cell.after->times() ? "runs now" : "not timed";
  if (cell.after && cell.after->result().has_wrong_outputs()) verdict += ", wrong outputs";
  return verdict;
}

}  // namespace

std::string prefix_of(TimedPart part) {
  return part == TimedPart::kWhole ? "" : fmt::format("{}: ", name_of(part));
}

std::vector<DiffDoubt> doubts_of(const Diff& diff) {
  std::vector<DiffDoubt> doubts;
  const auto mention = [&](std::string_view what, const auto& applies) {
    DiffDoubt doubt{what};
    for (const CellDiff& cell : diff.cells) {
      if (cell.regressions.empty() && applies(cell)) doubt.cells.push_back(&cell);
    }
    if (!doubt.cells.empty()) doubts.push_back(std::move(doubt));
  };
  mention("may be slower, but not beyond the noise",
          [&](const CellDiff& cell) { return cell.seems_slower(diff.threshold); });
  mention("with wrong outputs", [](const CellDiff& cell) {
    return cell.after && cell.after->result().has_wrong_outputs();
  });
  mention("no longer checked", [](const CellDiff& cell) {
    return cell.time && cell.before->result().check.status == Agreement::kPass &&
           cell.after->result().check.status != Agreement::kPass;
  });
  mention("whose outputs changed",
          [](const CellDiff& cell) { return outputs_are(cell, OutputChange::Kind::kChanged); });
  mention("whose outputs were not compared",
          [](const CellDiff& cell) { return outputs_are(cell, OutputChange::Kind::kNotCompared); });
  mention("may be less accurate, but not beyond chance",
          [](const CellDiff& cell) { return cell.accuracy && cell.accuracy->may_be_worse; });
  mention("whose accuracy was not compared",
          [](const CellDiff& cell) { return cell.accuracy && !cell.accuracy->difference; });
  mention("with no timing on one side", [](const CellDiff& cell) { return !cell.time; });
  return doubts;
}

std::string diff_headline(const Diff& diff) {
  const std::string cells = count_of(std::ssize(diff.cells), "cell");
  std::string doubt;
  for (const auto& [what, doubtful] : doubts_of(diff))
    doubt += fmt::format("; {} {}", doubtful.size(), what);
  if (diff.count_regressed() == 0)
    return fmt::format("No regression past {:g}% in {}{}", 100 * diff.threshold, cells, doubt);
  return fmt::format("{} of {} regressed{}", diff.count_regressed(), cells, doubt);
}

std::string time_of_side(const CellDiff& cell, const std::optional<CellSide>& side) {
  if (!side) return "none";
  const auto& times = side->times();
  if (!times) return std::string(name_of(side->result().status));
  if (cell.time && cell.time->by_mean) return "mean " + format_time(times->mean);
  return times->throughput ? format_number(times->throughput->per_second) + "/s"
                           : format_time(times->median);
}

std::string explain(const CellDiff& cell, const Regression& regression) {
  using enum Regression::Kind;
  switch (regression.kind) {
    case kMissing:
      if (cell.after) return "its new measurement was interrupted";
      return cell.changes.empty()
                 ? "it is missing from the new results"
                 : "the new results have it only on another device, " + cell.changes.front().after;
    case kFailed:
      return fmt::format("it failed: {}", error_line(cell.after->result()));
    case kOutputs:
      return explain_outputs(cell);
    case kNan:
      return "its outputs hold new NaN";
    case kAccuracy:
      return explain_accuracy(cell);
    case kLatency:
      return fmt::format(
          "it takes {} the time{}", describe(cell.time->estimate),
          cell.time->by_mean ? " by the mean, since some samples slowed more than others" : "");
    case kPrefill:
      return explain_part(cell, TimedPart::kPrefill);
    case kDecode:
      return explain_part(cell, TimedPart::kDecode);
    case kFigures:
      return explain_figures(cell, regression.figures);
    case kLatencyBudget:
      return explain_budget(*cell.after, metric_named("median"), cell.latency_budget);
    case kMemoryBudget:
      return explain_budget(*cell.after, metric_named("peak_rss"), cell.memory_budget);
  }
  return {};
}

std::vector<std::string> findings_of(const CellDiff& cell) {
  std::vector<std::string> lines;
  for (const Regression& regression : cell.regressions) lines.push_back(explain(cell, regression));
  if (cell.accuracy && cell.accuracy->may_be_worse) lines.push_back(explain_accuracy(cell));
  for (const auto& [name, type, increase, share] : cell.operators)
    lines.push_back(fmt::format("{} ({}) adds {}, or {:.0f}% of what operators add", name, type,
                                format_time(increase), 100 * share));
  if (!cell.time) return lines;
  const auto add_cause = [&](const TimeChange& time) {
    lines.push_back(fmt::format("{}{}: {}", prefix_of(time.part),
                                describe(Verdict::kUndecided, time.estimate), time.cause));
  };
  if (!cell.time->cause.empty()) add_cause(*cell.time);
  for (const TimeChange& time : cell.parts) {
    if (!time.cause.empty() && time.cause != cell.time->cause) add_cause(time);
  }
  return lines;
}

std::vector<std::string> warnings_of(std::span<const CellDiff> cells) {
  struct Sighting {
    const CellDiff* first;
    std::string message;
    std::int64_t count = 0;
  };
  std::vector<std::string> lines = list_uncompared(cells);
  for (const auto& [name, side] :
       {std::pair("old", &CellDiff::before), std::pair("new", &CellDiff::after)}) {
    std::map<std::string, Sighting> by_code;
    for (const CellDiff& cell : cells) {
      if (!(cell.*side)) continue;
      std::set<std::string> counted;
      for (const auto& [code, message, remedy] : (cell.*side)->warnings()) {
        if (counted.insert(code).second)
          ++by_code.try_emplace(code, &cell, message).first->second.count;
      }
    }
    for (const auto& [code, seen] : by_code) {
      std::string& line = lines.emplace_back(
          fmt::format("{}, {}: {}", name, code, split(seen.message, '\n').front()));
      if (cells.size() == 1) continue;
      line += fmt::format(" ({}{})", seen.first->cell.text(),
                          seen.count == 1 ? "" : fmt::format(", and {} more", seen.count - 1));
    }
  }
  return lines;
}

std::string change_text(const Change& change) {
  const auto or_none = [](const std::string& value) { return value.empty() ? "none" : value; };
  return fmt::format("{}: {} → {}", change.what, or_none(change.before), or_none(change.after));
}

std::vector<std::string> other_changes(const Diff& diff) {
  std::map<std::string, std::vector<const CellDiff*>> places;
  for (const CellDiff& cell : diff.cells) {
    for (const Change& change : cell.changes) places[change_text(change)].push_back(&cell);
  }
  std::vector<std::string> lines;
  for (const auto& [text, cells] : places) {
    const std::string where =
        cells.size() == 1 ? cells.front()->cell.text() : count_of(std::ssize(cells), "cell");
    lines.push_back(diff.cells.size() == 1 ? text : fmt::format("{} ({})", text, where));
  }
  return lines;
}

Table diff_table(const Diff& diff) {
  using Entry = std::string (*)(const CellDiff&);
  std::vector<std::pair<const char*, Entry>> qualities{{"Accuracy", accuracy_change},
                                                       {"Perplexity", perplexity_change}};
  std::erase_if(qualities, [&](const auto& column) {
    return std::ranges::all_of(diff.cells, &std::string::empty, column.second);
  });
  const Metric& peak = metric_named("peak_rss");
  Page::Row headings{"Cell", "Old", "New", "Time ratio", std::string(peak.words)};
  for (const auto& [heading, entry] : qualities) headings.emplace_back(heading);

  Table table{{}, "l" + std::string(headings.size() - 1, 'r') + "l"};
  const auto add_row = [&](Page::Row row, std::string verdict) {
    row.resize(headings.size());
    row.push_back(std::move(verdict));
    table.rows.push_back(std::move(row));
  };
  add_row(headings, "Verdict");
  for (const CellDiff& cell : diff.cells) {
    Page::Row row{cell.cell.text(), time_of_side(cell, cell.before), time_of_side(cell, cell.after),
                  cell.time ? describe(cell.time->estimate) : "", figure_change(cell, peak)};
    for (const auto& [heading, entry] : qualities) row.push_back(entry(cell));
    add_row(std::move(row), verdict_of(cell));
    for (const TimeChange& time : cell.parts) {
      const Metric& rate = rate_of(time.part);
      add_row(
          {fmt::format("  {}", name_of(time.part)), format_figure(rate, cell.before->figure(rate)),
           format_figure(rate, cell.after->figure(rate)), describe(time.estimate)},
          describe(time.verdict, time.estimate));
    }
  }
  return table;
}

}  // namespace nnlap
