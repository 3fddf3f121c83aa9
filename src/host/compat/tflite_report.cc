#include "host/compat/tflite_report.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "host/report/text/escapes.h"
#include "host/report/text/phrases.h"

namespace nnlap::compat {
namespace {

std::int64_t whole_microseconds(double nanoseconds) { return std::llround(nanoseconds / 1000); }

double mean_microseconds(std::span<const double> times) {
  return times.empty() ? std::nan("") : summarize(times).mean / 1000;
}

std::string stint_line(std::span<const double> times) {
  if (times.empty()) return "INFO: count=0\n";
  std::vector<double> sorted(times.begin(), times.end());
  const Summary summary = summarize(times);
  const std::int64_t last = whole_microseconds(times.back());
  const std::string spread =
      times.size() == 1
          ? fmt::format("curr={}", last)
          : fmt::format("first={} curr={} min={} max={} avg={:g} std={}",
                        whole_microseconds(times.front()), last, whole_microseconds(summary.min),
                        whole_microseconds(summary.max), summary.mean / 1000,
                        whole_microseconds(*summary.standard_deviation));
  return fmt::format("INFO: count={} {} p5={} median={} p95={}\n\n", times.size(), spread,
                     whole_microseconds(quantile(sorted, 0.05)), whole_microseconds(summary.median),
                     whole_microseconds(quantile(sorted, 0.95)));
}

std::string table_title(std::string_view title) {
  return fmt::format("{0} {1} {0}\n", std::string(30, '='), title);
}

// The tool's CSV has no quotes: it turns a name's commas into tabs.
std::string cell_of(std::string_view name, TableStyle style) {
  std::string cell = printable(name);
  if (style == TableStyle::kCsv) std::ranges::replace(cell, ',', '\t');
  return cell;
}

// nnlap measures neither an operator's first time nor its memory.
std::string operator_table(std::string_view title, std::span<const OperatorTime> rows, double total,
                           TableStyle style) {
  const bool csv = style == TableStyle::kCsv;
  std::string text = table_title(title);
  text += csv ? "node type, first, avg_ms, %, cdf%, mem KB, times called, name\n"
              : fmt::format("\t{:>40}\t{:>9}\t{:>9}\t{:>8}\t{:>8}\t{:>10}\t{:>9}\t[Name]\n",
                            "[node type]", "[first]", "[avg ms]", "[%]", "[cdf%]", "[mem KB]",
                            "[times called]");
  const auto layout =
      fmt::runtime(csv ? "{}, {}, {:g}, {:g}%, {:g}%, {}, {:.0f}, [{}]{}\n"
                       : "\t{:>40}\t{:>9}\t{:9.3f}\t{:7.3f}%\t{:7.3f}%\t{:>10}\t{:9.0f}\t[{}]{}\n");
  double so_far = 0;
  for (const OperatorTime& row : rows) {
    so_far += row.time;
    text += fmt::format(layout, cell_of(row.type, style), "nan", to_milliseconds(row.time),
                        100 * row.time / total, 100 * so_far / total, "nan", row.calls,
                        cell_of(row.name, style),
                        row.place ? fmt::format(":{}", row.place->index) : "");
  }
  return text + "\n";
}

std::string type_table(const Profile& profile, double total, TableStyle style) {
  const bool csv = style == TableStyle::kCsv;
  std::string text = table_title("Summary by node type");
  text +=
      csv ? "node type, count, avg_ms, avg %, cdf %, mem KB, times called\n"
          : fmt::format("\t{:>40}\t{:>9}\t{:>10}\t{:>10}\t{:>10}\t{:>10}\t{:>9}\n", "[Node type]",
                        "[count]", "[avg ms]", "[avg %]", "[cdf %]", "[mem KB]", "[times called]");
  const auto layout =
      fmt::runtime(csv ? "{}, {}, {:g}, {:g}%, {:g}%, {}, {:.0f}\n"
                       : "\t{:>40}\t{:9}\t{:10.3f}\t{:9.3f}%\t{:9.3f}%\t{:>10}\t{:9.0f}\n");
  double so_far = 0;
  for (const auto& [type, count, time] : profile.by_type()) {
    so_far += time;
    double calls = 0;
    for (const OperatorTime& row : profile.operators)
      calls += row.type == type.substr(0, type.find(" (inserted)")) ? row.calls : 0;
    text += fmt::format(layout, cell_of(type, style), count, to_milliseconds(time),
                        100 * time / total, 100 * so_far / total, "nan", calls);
  }
  return text + "\n";
}

// On a device, too, the model is this machine's file.
std::string file_size_line(const std::string& model) {
  std::error_code not_a_file;
  const std::uintmax_t size = std::filesystem::file_size(model, not_a_file);
  if (not_a_file) return {};
  return fmt::format("INFO: The input model file size (MB): {:g}\n",
                     static_cast<double>(size) / 1e6);
}

}  // namespace

std::string tflite_summary(const Result& result, std::span<const double> warmup,
                           std::span<const double> timed, bool with_peak) {
  const auto init =
      static_cast<double>(result.find(Phase::kLoad)->time + result.find(Phase::kPrepare)->time);
  const auto first = static_cast<double>(result.find(Phase::kFirstRun)->time);
  const auto megabytes = [](std::int64_t kilobytes) {
    return static_cast<double>(kilobytes) / 1024;
  };
  const std::int64_t at_start = result.find(Phase::kEngineLoad)->memory->peak_rss_kb;
  const std::int64_t peak = result.final_memory()->peak_rss_kb;

  std::string text = fmt::format(
      "INFO: STARTING!\nINFO: Loaded model {}\nINFO: Measured by nnlap on {}\n{}INFO: Initialized "
      "session in {:g}ms.\n",
      printable(result.model.path), printable(describe(result.backend)),
      file_size_line(result.model.path), to_milliseconds(init));
  text += stint_line(warmup) + stint_line(timed);
  text += fmt::format(
      "INFO: Inference timings in us: Init: {}, First inference: {}, Warmup (avg): {:g}, Inference "
      "(avg): {:g}\n",
      whole_microseconds(init), whole_microseconds(first), mean_microseconds(warmup),
      mean_microseconds(timed));
  text += fmt::format(
      "INFO: Memory footprint delta from the start of the tool (MB): init={:g} overall={:g}\n",
      megabytes(result.find(Phase::kPrepare)->memory->peak_rss_kb - at_start),
      megabytes(peak - at_start));
  if (with_peak)
    text += fmt::format("INFO: Overall peak memory footprint (MB) via periodic monitoring: {:g}\n",
                        megabytes(peak));
  return text;
}

std::string tflite_profile(const Profile& profile, TableStyle style) {
  constexpr std::size_t kTop = 10;
  const double total = profile.run_time - profile.unaccounted();
  std::vector<OperatorTime> slowest = profile.operators;
  std::ranges::stable_sort(slowest, std::greater(), &OperatorTime::time);
  slowest.resize(std::min(slowest.size(), kTop));

  return fmt::format("{}Operator-wise Profiling Info for Regular Benchmark Runs:\n",
                     style == TableStyle::kCsv ? "" : "INFO: ") +
         operator_table("Run Order", profile.operators, total, style) +
         operator_table("Top by Computation Time", slowest, total, style) +
         fmt::format("Number of nodes executed: {}\n", profile.operators.size()) +
         type_table(profile, total, style);
}

}  // namespace nnlap::compat
