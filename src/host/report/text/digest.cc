#include "host/report/text/digest.h"

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "host/report/text/escapes.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostConclusions = 5;

std::string interval_in_words(const StoredLatency& latency) {
  if (!latency.interval) return "";
  const TimeUnit unit(latency.median);
  return fmt::format("{} to {}", unit.number(latency.interval->low),
                     unit.with_unit(latency.interval->high));
}

std::string speed_in_words(const StoredLatency& latency) {
  if (latency.throughput)
    return format_number(latency.throughput->per_second) + " inferences a second";
  return format_time(latency.median) +
         (latency.interval ? fmt::format(" (95% interval {})", interval_in_words(latency)) : "");
}

std::string outcome_of(const StoredResult& result) {
  if (result.status != Status::kOk && !result.latency) return std::string(name_of(result.status));
  if (result.has_wrong_outputs())
    return result.expect == "mismatch" ? "NOT AS EXPECTED" : "DIFFERS";
  return result.check + (result.status == Status::kInterrupted ? ", interrupted" : "");
}

std::string conclude_race(const StoredDocument& stored) {
  const StoredResult& winner = stored.results[*stored.winner];
  const std::string speed = speed_in_words(*winner.latency);
  if (stored.is_planning) {
    const double gain = stored.planned_speedup.value_or(1);
    const auto is_ahead = [&](const StoredResult& other) {
      return other.latency && !other.latency->throughput && !other.has_wrong_outputs() &&
             other.latency->median < winner.latency->median;
    };
    const char* const otherwise = std::ranges::any_of(stored.results, is_ahead)
                                      ? " None with a lower median proved clearly faster."
                                      : "";
    return fmt::format(
        "For {}, the planner chose {}: {}.{}", winner.cell.model, winner.label, speed,
        gain > 1 ? fmt::format(" That is {:.2f} times the speed of the best single backend.", gain)
                 : otherwise);
  }
  std::vector<std::string> level;
  std::optional<std::pair<double, std::string>> next;
  for (const auto& [a, b, ratio, verdict] : stored.comparisons) {
    const bool is_first = a == *stored.winner;
    const StoredResult& other = stored.results[is_first ? b : a];
    if ((!is_first && b != *stored.winner) || other.has_wrong_outputs()) continue;
    if (verdict != (is_first ? "slower" : "faster")) level.push_back(other.label);
    const std::pair behind(is_first ? ratio : 1 / ratio, other.label);
    next = std::min(next.value_or(behind), behind);
  }
  const std::string lead = fmt::format(
      "{} is fastest{}: {}.", winner.label,
      contains(winner.label, winner.cell.model) ? "" : " on " + winner.cell.model, speed);
  if (!level.empty())
    return fmt::format("{} It is not clearly ahead of {}.", lead, join(level, "; "));
  return next ? fmt::format("{} The next, {}, takes {:.2f} times as long.", lead, next->second,
                            next->first)
              : lead;
}

std::string conclude_one(const StoredResult& result) {
  if (!result.latency)
    return fmt::format(
        "{} has no timing: {}", result.cell.text(),
        result.error.empty() ? "it was interrupted" : split(result.error, '\n').front());
  std::string text =
      fmt::format("{} {} {}.", result.cell.text(), result.latency->throughput ? "makes" : "takes",
                  speed_in_words(*result.latency));
  if (result.operators.empty()) return text;
  const StoredOperator& slowest =
      *std::ranges::max_element(result.operators, {}, &StoredOperator::time);
  return text + fmt::format(" The slowest operator in its profile is {} ({}), at {}.", slowest.name,
                            slowest.type, format_time(slowest.time));
}

std::vector<std::string> conclude(std::span<const StoredDocument> documents,
                                  std::span<const StoredResult> cells) {
  std::vector<std::string> sentences;
  for (const StoredDocument& stored : documents) {
    if (stored.winner) {
      sentences.push_back(conclude_race(stored));
    } else {
      std::ranges::transform(stored.results, std::back_inserter(sentences), conclude_one);
    }
  }
  if (sentences.size() <= kMostConclusions) return sentences;
  const auto timed = std::ranges::count_if(
      cells, [](const StoredResult& cell) { return cell.latency.has_value(); });
  const auto passed = std::ranges::count_if(cells, [](const StoredResult& cell) {
    return cell.check == "pass" && !cell.has_wrong_outputs();
  });
  return {fmt::format("{} of {} were timed, and the outputs of {} passed the check.", timed,
                      count_of(std::ssize(cells), "cell"), passed)};
}

std::vector<std::string> find_cautions(std::span<const StoredResult> cells) {
  std::vector<std::string> cautions;
  const auto add = [&](std::string_view what, const auto& applies) {
    const auto count = std::ranges::count_if(cells, applies);
    if (count == 0) return;
    cautions.push_back(fmt::format("{}: {}{}.", what,
                                   std::ranges::find_if(cells, applies)->cell.text(),
                                   count == 1 ? "" : fmt::format(", and {} more", count - 1)));
  };
  const auto warned_of = [](auto... codes) {
    return [=](const StoredResult& cell) { return (cell.has_warning(codes) || ...); };
  };
  using enum WarningCode;
  add("Failed", [](const StoredResult& cell) { return cell.status == Status::kFailed; });
  add("Wrong outputs", &StoredResult::has_wrong_outputs);
  add("Not finished", [](const StoredResult& cell) { return cell.status == Status::kInterrupted; });
  add("On a software adapter, not a GPU", warned_of(kSoftwareAdapter));
  add("Hot or throttled", warned_of(kHot, kThrottled));
  add("Disturbed, or too few runs", warned_of(kNoisy, kDrift, kBusy, kSharedCore, kFewSamples));
  add("Sizes assumed to be 1", warned_of(kAssumedDimension, kAssumedValue));
  return cautions;
}

std::string matrix_entry(const StoredResult& cell) {
  if (!cell.latency) return std::string(name_of(cell.status));
  const auto& throughput = cell.latency->throughput;
  return (throughput ? format_number(throughput->per_second) + "/s"
                     : format_time(cell.latency->median)) +
         (cell.has_wrong_outputs() ? " WRONG" : "") +
         (cell.has_warning(WarningCode::kSoftwareAdapter) ? " SOFTWARE" : "");
}

Table make_matrix(std::span<const StoredResult> cells) {
  const bool one_device = std::ranges::all_of(cells, [&](const StoredResult& cell) {
    return cell.cell.device == cells.front().cell.device;
  });
  Table matrix{{{"Model", "Input"}}, "ll"};
  std::map<std::string, std::size_t> columns;
  std::map<std::pair<std::string, std::string>, std::size_t> rows;
  for (const StoredResult& result : cells) {
    const CellName& cell = result.cell;
    const std::string heading = cell.backend + (one_device ? "" : ", " + cell.device) +
                                (cell.scenario.empty() ? "" : ", " + cell.scenario);
    const auto [column, is_new_column] = columns.try_emplace(heading, matrix.rows.front().size());
    if (is_new_column) matrix.rows.front().push_back(heading);
    const auto [row, is_new_row] = rows.try_emplace({cell.model, cell.shapes}, matrix.rows.size());
    if (is_new_row) matrix.rows.push_back({cell.model, cell.shapes});
    Page::Row& entries = matrix.rows[row->second];
    entries.resize(std::max(entries.size(), column->second + 1));
    if (entries[column->second].empty()) entries[column->second] = matrix_entry(result);
  }
  matrix.alignment.resize(matrix.rows.front().size(), 'r');
  for (Page::Row& row : matrix.rows) row.resize(matrix.alignment.size());
  return matrix;
}

Page::Row result_row(const StoredResult& result) {
  const auto& latency = result.latency;
  const CellName& cell = result.cell;
  return {cell.model,
          cell.shapes,
          cell.backend + (cell.scenario.empty() ? "" : ", " + cell.scenario) +
              (result.has_warning(WarningCode::kSoftwareAdapter) ? " (SOFTWARE)" : ""),
          cell.device,
          result.precision,
          latency ? format_time(latency->median) : "",
          latency ? interval_in_words(*latency) : "",
          latency && latency->p90 ? format_time(*latency->p90) : "",
          result.peak_kb ? format_kilobytes(*result.peak_kb) : "",
          outcome_of(result)};
}

}  // namespace

Digest make_digest(std::span<const StoredDocument> documents) {
  const std::vector<StoredResult> cells = cells_of(documents);
  Digest digest{conclude(documents, cells),
                find_cautions(cells),
                documents.size() > 1 ? make_matrix(cells) : Table(),
                {{{"Model", "Input", "Backend", "Device", "Precision", "Median", "95% interval",
                   "p90", "Peak memory", "Outputs"}},
                 "lllllrrrrl"}};
  for (const StoredDocument& stored : documents)
    std::ranges::transform(stored.results, std::back_inserter(digest.results.rows), result_row);
  return digest;
}

void write_digest(Page& page, const Digest& digest) {
  const Table& table = digest.matrix.rows.empty() ? digest.results : digest.matrix;
  page.table(table.rows, table.alignment);
  if (!digest.cautions.empty()) page.line();
  for (const std::string& caution : digest.cautions) page.add("  ").line(caution, Tone::kCaution);
}

std::string to_markdown(const Table& table) {
  std::string text;
  for (const Page::Row& row : table.rows) {
    for (const std::string& entry : row) text += fmt::format("| {} ", as_markdown(entry));
    text += "|\n";
    if (&row != table.rows.data()) continue;
    for (const char side : table.alignment) text += side == 'r' ? "|--:" : "|---";
    text += "|\n";
  }
  return text;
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
