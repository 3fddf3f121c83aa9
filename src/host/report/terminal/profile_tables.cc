#include "host/report/terminal/profile_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "host/report/text/names.h"
#include "host/report/text/profile_figures.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

constexpr std::size_t kLongestShownName = 32;
constexpr std::size_t kMostShownModules = 16;
constexpr double kLeastShareOfAModule = 0.02;

std::string unaccounted_label(const Profile& profile) {
  return profile.unaccounted() < 0 ? "(overlap of operators)" : "(outside any operator)";
}

std::string index_text(const OperatorTime& row) {
  return row.place ? (row.mapping == Mapping::kGuess ? "~" : "") + row.place->text() : "";
}

std::string type_text(const OperatorTime& row) {
  std::string text = row.type;
  for (const std::string& fused : row.fused) text += "+" + fused;
  if (row.mapping == Mapping::kInserted) text += " (inserted)";
  if (row.mapping == Mapping::kUnmapped) text += " (unmapped)";
  if (row.fallback) text += " (fallback)";
  return row.calls > 1 ? fmt::format("{} ×{:.3g}", text, row.calls) : text;
}

std::string shapes_text(const OperatorTime& row) {
  if (row.output_shapes.empty()) return "";
  const std::string output = format_shape(row.output_shapes.front());
  const std::string input =
      row.input_shapes.empty() ? output : format_shape(row.input_shapes.front());
  return input == output ? output : input + " → " + output;
}

// The slowest few. A module is no quicker than any within it, so these form a tree.
std::vector<ModuleTime> modules_that_matter(const Profile& profile) {
  std::vector<ModuleTime> modules = profile.by_module();
  std::erase_if(modules, [&](const ModuleTime& module) {
    return module.time < kLeastShareOfAModule * profile.run_time;
  });
  std::vector<std::size_t> order(modules.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return modules[i].time; });
  order.resize(std::min(order.size(), kMostShownModules));
  std::ranges::sort(order);
  std::vector<ModuleTime> shown;
  for (const std::size_t i : order) shown.push_back(std::move(modules[i]));
  return shown;
}

}  // namespace

std::vector<std::string> shown_names(std::span<const OperatorTime> rows) {
  std::vector<std::string> names;
  for (const OperatorTime& row : rows) names.push_back(row.name);
  return shorten_names(names, kLongestShownName);
}

void write_operators(Page& page, const Profile& profile, std::size_t top) {
  const ProfileFigures figures(profile);
  std::vector<OperatorTime> sorted = profile.operators;
  std::ranges::stable_sort(sorted, std::greater(), &OperatorTime::time);
  const std::vector<std::string> names = shown_names(sorted);
  top = std::min(top, sorted.size());
  const auto shown = std::span(sorted).first(top);
  std::vector<Page::Row> rows{{"#", "Operator", "Type", "Time", "Share", "MACs", "Rate", "Of roof",
                               "Shape", "Segment", "Kernel"}};
  for (const OperatorTime& row : shown) {
    const std::string& name = names[rows.size() - 1];
    const std::string kernels = join(row.kernels);
    rows.push_back(
        {index_text(row), name, type_text(row), figures.time(row.time), figures.share(row.time),
         row.multiply_accumulates ? format_count(*row.multiply_accumulates) : "", figures.rate(row),
         figures.roofline_share(row), shapes_text(row),
         row.segment ? std::to_string(*row.segment) : "", kernels == name ? "" : kernels});
  }
  const auto add_total = [&](const std::string& label, double time) {
    rows.push_back({"", label, "", figures.time(time), figures.share(time)});
    rows.back().resize(rows.front().size());
  };
  double rest = 0;
  for (const OperatorTime& row : std::span(sorted).subspan(top)) rest += row.time;
  if (top < sorted.size())
    add_total(fmt::format("({} more; see --top)", sorted.size() - top), rest);
  add_total(unaccounted_label(profile), profile.unaccounted());
  page.table(rows, "rllrrrrrlrl");
  page.line();
}

void write_types(Page& page, const Profile& profile) {
  const ProfileFigures figures(profile);
  std::vector<Page::Row> rows{{"Type", "Count", "Time", "Share"}};
  for (const auto& [type, count, time] : profile.by_type())
    rows.push_back({type, std::to_string(count), figures.time(time), figures.share(time)});
  rows.push_back({unaccounted_label(profile), "", figures.time(profile.unaccounted()),
                  figures.share(profile.unaccounted())});
  page.table(rows, "lrrr");
  page.line();
}

void write_modules(Page& page, const Profile& profile) {
  const std::vector<ModuleTime> modules = modules_that_matter(profile);
  if (std::ranges::all_of(modules, [](const ModuleTime& module) { return module.count == 1; }))
    return;
  std::vector<std::string> names;       // Each without that of the module around it.
  std::vector<std::size_t> skipped{0};  // By depth: the length of what is left out.
  for (const ModuleTime& module : modules) {
    skipped.resize(module.depth + 1);
    names.push_back(module.name.substr(skipped.back()));
    skipped.push_back(module.name.size() + 1);
  }
  names = shorten_names(names, kLongestShownName);

  const ProfileFigures figures(profile);
  std::vector<Page::Row> rows{{"Module", "Count", "Time", "Share"}};
  for (const ModuleTime& module : modules) {
    rows.push_back({std::string(2 * module.depth, ' ') + names[rows.size() - 1],
                    std::to_string(module.count), figures.time(module.time),
                    figures.share(module.time)});
  }
  page.table(rows, "lrrr");
  page.line();
}

}  // namespace nnlap
