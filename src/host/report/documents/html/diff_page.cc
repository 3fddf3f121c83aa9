#include "host/report/documents/html/diff_page.h"

#include <algorithm>
#include <tuple>

#include "core/base/text.h"
#include "host/report/documents/html/frame.h"
#include "host/report/text/cell_labels.h"
#include "host/report/text/diff_phrases.h"
#include "host/report/text/escapes.h"
#include "host/result/document.h"

namespace nnlap {
namespace {

constexpr const char* kDiffStyle =
#include "host/report/documents/html/diff_page.css.inc"
    ;
constexpr const char* kDiffScript =
#include "host/report/documents/html/diff_page.js.inc"
    ;

constexpr std::size_t kMostRegressionsInLead = 5;

bool is_wrong_now(const CellDiff& cell) {
  return cell.after && cell.after->result().has_wrong_outputs();
}

// Lower for the worse cell. One that is broken comes before any that is only slower.
auto order_of(const CellDiff& cell) {
  const bool is_broken = std::ranges::any_of(cell.regressions, [](const Regression& regression) {
    return regression.kind <= Regression::Kind::kAccuracy;
  });
  return std::tuple(cell.regressions.empty(), !is_broken, !is_wrong_now(cell),
                    cell.time ? -cell.most_grown().estimate.ratio : 0);
}

class DiffPage {
 public:
  explicit DiffPage(Diff diff) : diff_(std::move(diff)) {
    std::ranges::stable_sort(diff_.cells, {}, order_of);
    std::vector<CellName> names;
    for (const CellDiff& cell : diff_.cells) names.push_back(cell.cell);
    const auto [labels, shared] = label_cells(names);
    for (std::size_t i = 0; i < labels.size(); ++i) diff_.cells[i].cell = labels[i];
    shared_ = shared;
  }

  std::string html(std::string_view before, std::string_view after) const {
    const std::string scope = fmt::format("New: {}. Old: {}. A change counts from {:g}%. {}", after,
                                          before, 100 * diff_.threshold, shared_);
    const std::string body =
        html_lead(lead()) + fmt::format("<p class=\"faint\">{}</p>\n", as_markup(trim(scope))) +
        html_table(table(), "cells") +
        "<p class=\"faint\">A ratio is the new time over the old, with its 95% interval.</p>\n" +
        html_findings() + html_list("What else changed", "changes", other_changes(diff_)) +
        html_list("Warnings", "warnings", warnings_of(diff_.cells)) + html_data("diff", ratios());
    return html_page("diff", body, kDiffScript, kDiffStyle);
  }

 private:
  Tone tone_of(const CellDiff& cell) const {
    if (!cell.regressions.empty()) return Tone::kBad;
    return is_wrong_now(cell) || cell.seems_slower(diff_.threshold) ? Tone::kCaution : Tone::kPlain;
  }

  Lead lead() const {
    const std::string cells = count_of(std::ssize(diff_.cells), "cell");
    const std::int64_t regressed = diff_.count_regressed();
    Lead lead{fmt::format("{} of {} regressed.", regressed, cells), Tone::kBad};
    for (const CellDiff& cell :
         std::span(diff_.cells).first(std::min<std::size_t>(regressed, kMostRegressionsInLead))) {
      std::vector<std::string> whys;
      for (const Regression& regression : cell.regressions)
        whys.push_back(explain(cell, regression));
      lead.reasons.push_back(fmt::format("{}: {}.", cell.cell.text(), join(whys, ". ")));
    }
    for (const auto& [what, doubtful] : doubts_of(diff_)) {
      lead.cautions.push_back(fmt::format(
          "{} {}: {}{}.", count_of(std::ssize(doubtful), "cell"), what,
          doubtful.front()->cell.text(),
          doubtful.size() == 1 ? "" : fmt::format(", and {} more", doubtful.size() - 1)));
    }
    if (regressed > 0) return lead;

    const auto in_doubt = std::ranges::count_if(
        diff_.cells, [&](const CellDiff& cell) { return tone_of(cell) == Tone::kCaution; });
    const auto faster = std::ranges::count_if(diff_.cells, [&](const CellDiff& cell) {
      return cell.time && cell.time->verdict == Verdict::kFaster &&
             cell.time->estimate.ratio < 1 / (1 + diff_.threshold);
    });
    lead.tone = in_doubt == 0 ? Tone::kGood : Tone::kCaution;
    if (in_doubt > 0) {
      lead.advice = fmt::format("No regression is shown, but {} of {} {} a look.", in_doubt, cells,
                                in_doubt == 1 ? "needs" : "need");
    } else {
      lead.advice = fmt::format("No regression in {}{}.", cells,
                                faster == 0 ? "" : fmt::format(", and {} got faster", faster));
    }
    return lead;
  }

  // Rows may be sorted, so a generation's parts each name their cell. The verdict moves to the
  // front, where a narrow window shows it.
  Table table() const {
    Table table = diff_table(diff_);
    auto row = table.rows.begin() + 1;
    for (const CellDiff& cell : diff_.cells) {
      ++row;
      table.tones.push_back(tone_of(cell));
      for (const TimeChange& part : cell.parts) {
        row++->front() = fmt::format("{}: {}", cell.cell.text(), name_of(part.part));
        table.tones.push_back(part.regressed ? Tone::kBad : Tone::kPlain);
      }
    }
    const auto move_verdict = [](auto& columns) {
      std::rotate(columns.begin() + 1, columns.end() - 1, columns.end());
    };
    std::ranges::for_each(table.rows, move_verdict);
    move_verdict(table.alignment);
    return table;
  }

  // For each row of the table, its ratio and the ends of its interval, or null.
  std::string ratios() const {
    document::Json rows = document::Json::array();
    const auto add = [&](const TimeChange& time) {
      const double ratio = time.estimate.ratio;
      const auto [low, high] = time.estimate.interval.value_or(Interval{ratio, ratio});
      rows.push_back({ratio, low, high});
    };
    for (const CellDiff& cell : diff_.cells) {
      if (cell.time) add(*cell.time);
      if (!cell.time) rows.emplace_back();
      std::ranges::for_each(cell.parts, add);
    }
    return json_fields::to_text({{"threshold", diff_.threshold}, {"ratios", rows}}, -1);
  }

  static std::string html_items(std::span<const std::string> lines) {
    std::string text;
    for (const std::string& line : lines) text += fmt::format("<li>{}</li>\n", as_markup(line));
    return text;
  }

  static std::string html_list(std::string_view title, std::string_view id,
                               std::span<const std::string> lines) {
    if (lines.empty()) return "";
    return fmt::format("<h2>{}</h2><ul id=\"{}\">\n{}</ul>\n", title, id, html_items(lines));
  }

  // What the lead has said in full is not said again.
  std::string html_findings() const {
    std::string text;
    for (std::size_t i = 0; i < diff_.cells.size(); ++i) {
      const CellDiff& cell = diff_.cells[i];
      const std::vector<std::string> lines = findings_of(cell);
      if (lines.size() == (i < kMostRegressionsInLead ? cell.regressions.size() : 0)) continue;
      text +=
          fmt::format("<h3>{}</h3><ul>\n{}</ul>\n", as_markup(cell.cell.text()), html_items(lines));
    }
    return text.empty() ? "" : fmt::format("<h2>Details</h2><div id=\"findings\">{}</div>\n", text);
  }

  Diff diff_;  // With its cells under their labels.
  std::string shared_;
};

}  // namespace

std::string to_html(Diff diff, std::string_view before, std::string_view after) {
  return DiffPage(std::move(diff)).html(before, after);
}

}  // namespace nnlap
