#include "host/report/terminal/profile_report.h"

#include <algorithm>

#include "core/base/text.h"
#include "host/report/terminal/headline.h"
#include "host/report/terminal/plan_report.h"
#include "host/report/terminal/profile_tables.h"
#include "host/report/text/phrases.h"
#include "host/report/text/profile_figures.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

constexpr std::size_t kWidthOfAdvice = 80;

void write_pass(Page& page, const Result& result) {
  const Profile& profile = *result.profile;
  const ProfileFigures figures(profile);
  page.field("Timed", fmt::format("median {} with the profiler off",
                                  format_time(result.timing->summary.median)));
  page.field("Profiled", fmt::format("{} a run, from {}{}", format_time(profile.run_time),
                                     count_of(profile.runs, "run"),
                                     profile.overhead ? "; the profiler's overhead makes it " +
                                                            describe(*profile.overhead)
                                                      : ""));
  if (const auto& roofline = profile.roofline) {
    page.field("Roofline", fmt::format("{} GFLOP/s in f32 and {} GB/s from main memory, on {}",
                                       format_number(roofline->gigaflops),
                                       format_number(roofline->gigabytes_per_second),
                                       count_of(roofline->threads, "thread")));
  }
  const auto total = [&](std::string_view label, std::string_view what, const auto& counts) {
    std::int64_t count = 0;
    double time = 0;
    for (const OperatorTime& row : profile.operators) {
      if (!counts(row)) continue;
      ++count;
      time += row.time;
    }
    if (count != 0)
      page.field(label, fmt::format("{} {}: {} of the time", count_of(count, "row"), what,
                                    figures.share(time)));
  };
  total("Guesses", "marked ~ matched to the model by order, kind or size",
        [](const OperatorTime& row) { return row.mapping == Mapping::kGuess; });
  total("Fallback", "left to the engine's built-in kernels",
        [](const OperatorTime& row) { return row.fallback; });
  total("Inserted", "of conversions of layout or type",
        [](const OperatorTime& row) { return row.mapping == Mapping::kInserted; });
  std::vector<std::string> absent;
  for (const auto& [type, count] : profile.without_kernel)
    absent.push_back(fmt::format("{} {}", count, type));
  if (!absent.empty())
    page.field("No row", "fused, removed, not run or too quick: " + join(absent));
  page.field("Check", describe_check(result),
             result.has_wrong_outputs() ? Tone::kBad : Tone::kPlain);
}

void write_advice(Page& page, const Profile& profile, std::string_view heading) {
  if (profile.advice.empty()) return;
  const ProfileFigures figures(profile);
  std::vector<Page::Row> rows{{"At stake", "Share", std::string(heading)}};
  for (const Advice& advice : profile.advice) {
    Page::Row row{figures.time(advice.time), figures.share(advice.time), ""};
    for (const std::string_view word : tokens(advice.message)) {
      if (!row.back().empty() && row.back().size() + word.size() >= kWidthOfAdvice)
        rows.push_back(std::exchange(row, Page::Row(row.size())));
      row.back().append(row.back().empty() ? "" : " ").append(word);
    }
    rows.push_back(std::move(row));
  }
  page.line();
  page.table(rows, "rrl");
}

// A table whose lines each have a time for every profile.
class SideBySide {
 public:
  explicit SideBySide(std::span<const Result* const> results) : results_(results) {}

  void add(std::size_t side, const Page::Row& key, double time, std::string_view mark = {}) {
    std::vector<Cell>& cells = lines_.try_emplace(key, results_.size()).first->second;
    cells[side] = {cells[side].time.value_or(0) + time, std::string(mark)};
  }

  void write(Page& page, Page::Row heading, std::string alignment, std::size_t top) const {
    std::vector<std::pair<Page::Row, std::vector<Cell>>> sorted(lines_.begin(), lines_.end());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& line) {
      return std::ranges::max(line.second, {}, &Cell::time).time;
    });
    const auto add_total = [&](const std::string& label, const auto& time_of_side) {
      Page::Row key(heading.size());
      key.back() = label;
      std::vector<Cell> cells;
      for (std::size_t side = 0; side < results_.size(); ++side)
        cells.push_back({time_of_side(side)});
      sorted.emplace_back(key, cells);
    };
    if (top < sorted.size()) {
      const decltype(sorted) rest(sorted.begin() + static_cast<std::ptrdiff_t>(top), sorted.end());
      sorted.resize(top);
      add_total(fmt::format("({} more; see --top)", rest.size()), [&](std::size_t side) {
        double time = 0;
        for (const auto& line : rest) time += line.second[side].time.value_or(0);
        return time;
      });
    }
    add_total("(outside any operator)",
              [&](std::size_t side) { return results_[side]->profile->unaccounted(); });
    add_total("(whole run)", [&](std::size_t side) { return results_[side]->profile->run_time; });

    for (std::size_t side = 0; side < results_.size(); ++side)
      heading.push_back(fmt::format("[{}]", side + 1));
    std::vector<Page::Row> rows{heading};
    for (const auto& [key, cells] : sorted) {
      Page::Row& row = rows.emplace_back(key);
      for (std::size_t side = 0; side < cells.size(); ++side) {
        const auto& [time, mark] = cells[side];
        row.push_back(mark + (time ? ProfileFigures(*results_[side]->profile).time(*time) : ""));
      }
    }
    page.table(rows, alignment.append(results_.size(), 'r'));
    page.line();
  }

 private:
  struct Cell {
    std::optional<double> time;
    std::string mark;
  };

  std::span<const Result* const> results_;
  std::map<Page::Row, std::vector<Cell>> lines_;
};

void write_side_by_side(Page& page, std::span<const Result* const> results, std::size_t top) {
  SideBySide operators(results);
  SideBySide types(results);
  // The names are shortened together, so that an operator has one line.
  std::vector<OperatorTime> rows;
  for (const Result* result : results)
    std::ranges::copy(result->profile->operators, std::back_inserter(rows));
  const std::vector<std::string> names = shown_names(rows);
  auto name = names.begin();
  for (std::size_t side = 0; side < results.size(); ++side) {
    const Profile& profile = *results[side]->profile;
    for (const TypeTime& total : profile.by_type()) types.add(side, {total.type}, total.time);
    for (const OperatorTime& row : profile.operators) {
      operators.add(side,
                    row.place ? Page::Row{row.place->text(), row.type, *name}
                              : Page::Row{"", row.type, fmt::format("({})", name_of(row.mapping))},
                    row.time, row.mapping == Mapping::kGuess ? "~" : "");
      ++name;
    }
  }
  const auto same_model = [&](const Result* result) {
    return result->model.hash == results.front()->model.hash;
  };
  if (std::ranges::all_of(results, same_model)) {
    operators.write(page, {"#", "Type", "Operator"}, "rll", top);
  } else {
    for (std::size_t side = 0; side < results.size(); ++side) {
      page.add("  ").line(fmt::format("[{}]", side + 1), Tone::kStrong);
      write_operators(page, *results[side]->profile, top);
    }
  }
  types.write(page, {"Type"}, "l", std::numeric_limits<std::size_t>::max());
}

}  // namespace

void write_profiles(Page& page, const Findings& findings, std::size_t top) {
  std::vector<const Result*> results;
  for (const Result& result : findings.results) {
    if (result.profile && result.timing) results.push_back(&result);
  }
  if (results.empty()) return;
  if (results.size() == 1) {
    write_title(flag_wrong_outputs(page, {results.front(), 1}), *results.front(), true);
    page.line();
    write_operators(page, *results.front()->profile, top);
    write_types(page, *results.front()->profile);
    write_modules(page, *results.front()->profile);
    write_pass(page, *results.front());
    write_segments(page, *results.front());
    write_advice(page, *results.front()->profile, "Advice");
    return;
  }
  for (std::size_t side = 0; side < results.size(); ++side) {
    page.add(fmt::format("[{}] ", side + 1));
    write_title(flag_wrong_outputs(page, {results[side], 1}), *results[side], true);
  }
  page.line();
  write_side_by_side(page, results, top);
  for (std::size_t side = 0; side < results.size(); ++side) {
    page.add("  ").line(fmt::format("[{}] {}", side + 1, results[side]->label), Tone::kStrong);
    write_modules(page, *results[side]->profile);
    write_pass(page, *results[side]);
    const auto estimate = findings.ratio(results.front() - findings.results.data(),
                                         results[side] - findings.results.data());
    if (!estimate) continue;
    page.field("Against", fmt::format("[1]: {}, {}", describe(*estimate),
                                      results[side]->has_wrong_outputs()
                                          ? "DIFFERS"
                                          : describe(estimate->verdict(), *estimate)));
  }
  for (std::size_t side = 0; side < results.size(); ++side)
    write_advice(page, *results[side]->profile, fmt::format("Advice for [{}]", side + 1));
}

}  // namespace nnlap
