#include "host/compat/google_reports.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "core/base/clock.h"
#include "core/base/version.h"
#include "core/plan/json_fields.h"
#include "core/system/sysfs.h"
#include "host/report/text/escapes.h"

namespace nnlap::compat {
namespace {

using json_fields::Json;

double in_unit(const GoogleReport& report, const GoogleRow& row, double nanoseconds) {
  if (row.is_fraction() || report.unit == "ns") return nanoseconds;
  if (report.unit == "us") return nanoseconds / 1000;
  return report.unit == "ms" ? to_milliseconds(nanoseconds) : to_seconds(nanoseconds);
}

Json own_caches() {
  Json caches = Json::array();
  for (int index = 0;; ++index) {
    const auto read = [&](const char* name) {
      return read_cpu_attribute(0, fmt::format("cache/index{}/{}", index, name)).value_or("");
    };
    if (read("size").empty()) return caches;
    int sharing = 0;
    for (const char digit : read("shared_cpu_map"))
      sharing += std::popcount(parse_unsigned({&digit, 1}, 16).value_or(0));
    caches.push_back({{"type", read("type")},
                      {"level", parse_integer(read("level")).value_or(0)},
                      {"size", 1024 * parse_integer(split(read("size"), 'K').front()).value_or(0)},
                      {"num_sharing", sharing}});
  }
}

// What only this machine tells is empty for another device.
Json context_json(const GoogleReport& report) {
  const DeviceInfo& device = report.device;
  const bool local = device.name == "local";
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::vector<double> load(3);
  load.resize(local ? std::max(getloadavg(load.data(), 3), 0) : 0);
  const std::string cpuinfo = local ? read_optional_text("/proc/cpuinfo").value_or("") : "";
  const double megahertz = device.clusters.back().megahertz.value_or(
      parse_real(find_field(cpuinfo, "cpu MHz").value_or("")).value_or(0));

  Json json{{"date", fmt::format("{:%FT%T}+00:00", fmt::gmtime(std::time(nullptr)))},
            {"host_name", local ? host.data() : device.name},
            {"executable", (program_folder() / "nnlap").string()},
            {"num_cpus", device.cpus.size()},
            {"mhz_per_cpu", std::llround(megahertz)},
            {"cpu_scaling_enabled",
             std::ranges::count(device.governors, "performance") != std::ssize(device.governors)}};
  if (local)
    json["aslr_enabled"] = read_optional_text("/proc/sys/kernel/randomize_va_space") != "0\n";
  json.update({{"caches", local ? own_caches() : Json::array()},
               {"load_avg", load},
               {"library_version", fmt::format("nnlap {}", kVersion)},
               {"library_build_type", "release"},
               {"json_schema_version", 1}});
  for (const auto& [key, value] : report.context) json.emplace(key, value);
  return json;
}

std::string as_google_json(const GoogleReport& report) {
  Json rows = Json::array();
  for (const GoogleRow& row : report.rows) {
    Json& json =
        rows.emplace_back(Json{{"name", row.name()},
                               {"family_index", row.family},
                               {"per_family_instance_index", 0},
                               {"run_name", row.run_name},
                               {"run_type", row.aggregate.empty() ? "iteration" : "aggregate"},
                               {"repetitions", report.repetitions}});
    if (row.aggregate.empty()) json["repetition_index"] = row.repetition;
    json["threads"] = 1;
    if (!row.aggregate.empty())
      json.update({{"aggregate_name", row.aggregate},
                   {"aggregate_unit", row.is_fraction() ? "percentage" : "time"}});
    json.update({{"iterations", row.iterations},
                 {"real_time", in_unit(report, row, row.real_time)},
                 {"cpu_time", in_unit(report, row, row.cpu_time)},
                 {"time_unit", report.unit},
                 {"items_per_second", row.per_second}});
    if (!row.label.empty()) json["label"] = row.label;
  }
  return json_fields::to_text({{"context", context_json(report)}, {"benchmarks", rows}});
}

std::string as_google_csv(const GoogleReport& report) {
  std::string text =
      "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,error_"
      "occurred,error_message\n";
  for (const GoogleRow& row : report.rows) {
    const std::string name = as_csv(row.name());
    text += fmt::format("{},{},{:g},{:g},{},,{:g},{},,\n",
                        name.starts_with('"') ? name : '"' + name + '"', row.iterations,
                        in_unit(report, row, row.real_time), in_unit(report, row, row.cpu_time),
                        row.is_fraction() ? "" : report.unit, row.per_second, row.label);
  }
  return text;
}

std::string console_time(const GoogleReport& report, const GoogleRow& row, double nanoseconds) {
  if (row.is_fraction()) return fmt::format("{:10.2f} {:4} ", 100 * nanoseconds, "%");
  const double time = in_unit(report, row, nanoseconds);
  const auto decimals =
      std::ranges::count_if(std::array{1, 10, 100}, [&](int limit) { return time < limit; });
  return fmt::format("{:10.{}f} {:4} ", time, decimals, report.unit);
}

std::string console_rate(const GoogleRow& row) {
  if (row.is_fraction()) return fmt::format("{:.2f}%", 100 * row.per_second);
  double rate = row.per_second;
  std::string_view prefix;
  for (const char* larger : {"k", "M", "G"}) {
    if (rate < 1000) break;
    rate /= 1000;
    prefix = larger;
  }
  return fmt::format("{:g}{}/s", rate, prefix);
}

std::string as_google_console(const GoogleReport& report) {
  std::size_t width = 10;
  for (const GoogleRow& row : report.rows) width = std::max(width, printable(row.name()).size());
  const std::string heading = fmt::format("{:{}} {:>13} {:>15} {:>12} UserCounters...", "Benchmark",
                                          width, "Time", "CPU", "Iterations");
  std::string text = fmt::format("{0}\n{1}\n{0}\n", std::string(heading.size(), '-'), heading);
  for (const GoogleRow& row : report.rows) {
    text += fmt::format("{:{}} {}{}{:10} items_per_second={}{}\n", printable(row.name()), width,
                        console_time(report, row, row.real_time),
                        console_time(report, row, row.cpu_time), row.iterations, console_rate(row),
                        row.label.empty() ? "" : " " + row.label);
  }
  return text;
}

}  // namespace

std::string GoogleReport::in_format(std::string_view format) const {
  if (format == "json") return as_google_json(*this);
  return format == "csv" ? as_google_csv(*this) : as_google_console(*this);
}

std::string GoogleReport::context_text() const {
  const Json json = context_json(*this);
  std::string text = fmt::format(
      "{}\nRunning {}\nRun on ({} X {} MHz CPU s)\n", json["date"].get<std::string>(),
      json["executable"].get<std::string>(), device.cpus.size(), json["mhz_per_cpu"].dump());
  for (const auto& [key, value] : context)
    text += printable(fmt::format("{}: {}", key, value)) + "\n";
  return text;
}

}  // namespace nnlap::compat
