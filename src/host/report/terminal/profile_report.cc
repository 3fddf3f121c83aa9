#include "host/report/terminal/profile_report.h"

#include <algorithm>

#include "core/base/text.h"
#include "host/report/terminal/headline.h"
#include "host/report/terminal/plan_report.h"
#include "host/report/text/phrases.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

constexpr std::size_t kLongestShownName = 32;

std::string shortened(const std::string& name) { return last_characters(name, kLongestShownName); }

std::string percent_of(double time, const Profile& profile) {
  return fmt::format("{:.1f}%", 100 * time / profile.run_time);
}

std::string signed_time(double time) { return (time < 0 ? "-" : "") + format_time(std::abs(time)); }

std::string unaccounted_label(const Profile& profile) {
  return profile.unaccounted() < 0 ? "(overlap of operators)" : "(outside any operator)";
}

std::string index_text(const OperatorTime& row) {
  if (!row.place) return "";
  const auto& [part, graph, index] = *row.place;
  const std::string within =
      part != 0 ? fmt::format("{}:{}:", part, graph) : fmt::format("{}:", graph);
  return fmt::format("{}{}{}", row.mapping == Mapping::kGuess ? "~" : "",
                     part != 0 || graph != 0 ? within : "", index);
}

std::string type_text(const OperatorTime& row) {
  std::string text = row.type;
  for (const std::string& fused : row.fused) text += "+" + fused;
  if (row.mapping == Mapping::kInserted) text += " (inserted)";
  if (row.mapping == Mapping::kUnmapped) text += " (unmapped)";
  if (row.fallback) text += " (fallback)";
  return row.calls > 1 ? fmt::format("{} ×{:.3g}", text, row.calls) : text;
}

std::string rate_text(const OperatorTime& row) {
  if (const auto rate = row.gigaflops()) return format_number(*rate) + " GFLOP/s";
  const auto rate = row.gigabytes_per_second();
  return rate ? format_number(*rate) + " GB/s" : "";
}

std::string shapes_text(const OperatorTime& row) {
  if (row.output_shapes.empty()) return "";
  const std::string output = format_shape(row.output_shapes.front());
  const std::string input =
      row.input_shapes.empty() ? output : format_shape(row.input_shapes.front());
  return input == output ? output : input + " → " + output;
}

void write_operators(Page& page, const Profile& profile, std::size_t top) {
  std::vector<OperatorTime> sorted = profile.operators;
  std::ranges::stable_sort(sorted, std::greater(), &OperatorTime::time);
  top = std::min(top, sorted.size());
  const bool is_cut = !sorted.empty() && sorted.front().segment;
  std::vector<Page::Row> rows{{"#", "Operator", "Type", "Time", "Share", "MACs", "Rate", "Shape",
                               is_cut ? "Segment" : "", "Kernel"}};
  for (const OperatorTime& row : std::span(sorted).first(top)) {
    const bool kernel_is_name = row.kernels.size() == 1 && row.kernels.front() == row.name;
    rows.push_back(
        {index_text(row), shortened(row.name), type_text(row), format_time(row.time),
         percent_of(row.time, profile),
         row.multiply_accumulates ? format_count(*row.multiply_accumulates) : "", rate_text(row),
         shapes_text(row), row.segment ? std::to_string(*row.segment) : "",
         kernel_is_name && row.name.size() <= kLongestShownName ? "" : join(row.kernels)});
  }
  const auto add_total = [&](const std::string& label, double time) {
    rows.push_back(
        {"", label, "", signed_time(time), percent_of(time, profile), "", "", "", "", ""});
  };
  double rest = 0;
  for (const OperatorTime& row : std::span(sorted).subspan(top)) rest += row.time;
  if (top < sorted.size())
    add_total(fmt::format("({} more; see --top)", sorted.size() - top), rest);
  add_total(unaccounted_label(profile), profile.unaccounted());
  page.table(rows, "rllrrrrlrl");
  page.line();
}

void write_types(Page& page, const Profile& profile) {
  std::vector<Page::Row> rows{{"Type", "Count", "Time", "Share"}};
  for (const auto& [type, count, time] : profile.by_type()) {
    rows.push_back({type, std::to_string(count), format_time(time), percent_of(time, profile)});
  }
  rows.push_back({unaccounted_label(profile), "", signed_time(profile.unaccounted()),
                  percent_of(profile.unaccounted(), profile)});
  page.table(rows, "lrrr");
  page.line();
}

void write_pass(Page& page, const Result& result) {
  const Profile& profile = *result.profile;
  page.field("Timed", fmt::format("median {} with the profiler off",
                                  format_time(result.timing->summary.median)));
  page.field("Profiled", fmt::format("{} a run, from {}{}", format_time(profile.run_time),
                                     count_of(profile.runs, "run"),
                                     profile.overhead ? "; the profiler's overhead makes it " +
                                                            describe(*profile.overhead)
                                                      : ""));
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
                                    percent_of(time, profile)));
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
      for (const Cell& cell : cells)
        row.push_back(cell.mark + (cell.time ? signed_time(*cell.time) : ""));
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
  for (std::size_t side = 0; side < results.size(); ++side) {
    const Profile& profile = *results[side]->profile;
    for (const TypeTime& total : profile.by_type()) types.add(side, {total.type}, total.time);
    for (OperatorTime row : profile.operators) {
      const bool guessed =
          std::exchange(row.mapping, row.place ? Mapping::kExact : row.mapping) == Mapping::kGuess;
      const std::string name =
          row.place ? shortened(row.name) : fmt::format("({})", name_of(row.mapping));
      operators.add(side, {index_text(row), row.type, name}, row.time, guessed ? "~" : "");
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
    write_pass(page, *results.front());
    write_segments(page, *results.front());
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
    write_pass(page, *results[side]);
    const auto estimate = findings.ratio(results.front() - findings.results.data(),
                                         results[side] - findings.results.data());
    if (!estimate) continue;
    page.field("Against", fmt::format("[1]: {}, {}", describe(*estimate),
                                      results[side]->has_wrong_outputs()
                                          ? "DIFFERS"
                                          : describe(estimate->verdict(), *estimate)));
  }
}

}  // namespace nnlap
