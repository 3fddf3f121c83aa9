#include "host/doctor/sensor_checks.h"

#include <array>
#include <ranges>

#include "core/base/text.h"

namespace nnlap {
namespace {

constexpr const char* kZonesCheck = "thermal zones";
constexpr const char* kServiceCheck = "thermal service";
constexpr const char* kFrequencyCheck = "frequency";

Symptom judge_thermometers(std::span<const Thermometer> thermometers, std::string cost) {
  constexpr std::size_t kMostNamed = 4;
  if (thermometers.empty()) return absent("none can be read", std::move(cost));
  std::vector<std::string> ignored;
  for (const Thermometer& thermometer : thermometers) {
    if (!thermometer.ignored_because.empty()) ignored.push_back(thermometer.name);
  }
  const std::int64_t believed = std::ssize(thermometers) - std::ssize(ignored);
  if (ignored.size() > kMostNamed)
    ignored = {ignored[0], ignored[1], fmt::format("and {} more", ignored.size() - 2)};
  const std::string but = ignored.empty() ? "" : "; ignoring " + join(ignored);

  const auto celsius = hottest_of(thermometers);
  if (!celsius) return absent("none is believable" + but, std::move(cost));
  const auto hottest = std::ranges::find_if(thermometers, [&](const Thermometer& thermometer) {
    return thermometer.ignored_because.empty() && thermometer.celsius == celsius;
  });
  return passed(fmt::format("{:.1f} °C at {}{}{}", *celsius, hottest->name,
                            believed > 1 ? fmt::format(", the hottest of {}", believed) : "", but));
}

Symptom judge_zones(const protocol::SensorSurvey& survey) {
  return judge_thermometers(survey.zones, hottest_of(survey.service.thermometers)
                                              ? "traces show no temperature"
                                              : "nnlap cannot wait for the device to cool");
}

Symptom judge_service(const protocol::SensorSurvey& survey) {
  return judge_thermometers(survey.service.thermometers,
                            hottest_of(survey.zones) ? "--cool-down goes by the thermal zones"
                                                     : "nnlap cannot wait for the device to cool");
}

Symptom judge_thermal_status(const android::ThermalReport& report) {
  constexpr std::array kLevels{"none",     "light",     "moderate", "severe",
                               "critical", "emergency", "shutdown"};
  const std::optional<int> status = report.status;
  if (!status || *status < 0 || *status >= std::ssize(kLevels))
    return absent("Android does not tell it", "throttled runs may go unmarked");
  std::string detail = fmt::format("{}, {}", *status, kLevels.at(*status));
  if (report.is_throttling) {
    detail += "; runs would now be marked as throttled";
  } else if (*status > 0) {
    detail += ", but not for heat";
  }
  return passed(detail);
}

Symptom judge_frequencies(const std::map<int, double>& megahertz, const CpuSet& cpus) {
  CpuSet silent;
  std::ranges::copy_if(cpus, std::back_inserter(silent),
                       [&](int cpu) { return !megahertz.contains(cpu); });
  if (megahertz.empty() || !silent.empty()) {
    return absent(
        megahertz.empty() ? "no CPU tells it" : "not told for CPUs " + format_cpus(silent),
        "traces and --sustained cannot show a CPU slowing down");
  }
  const auto [low, high] = std::ranges::minmax(std::views::values(megahertz));
  return passed(low == high ? fmt::format("{:.0f} MHz now", low)
                            : fmt::format("{:.0f} to {:.0f} MHz now", low, high));
}

Symptom judge_governors(const std::vector<std::string>& governors) {
  if (!governors.empty()) return passed(join(governors));
  return absent("no CPU tells it", "nnlap cannot warn of one that slows an idle CPU");
}

Symptom judge_battery(const std::optional<android::Battery>& battery) {
  if (!battery) return absent("none is seen", "results do not tell how the device was powered");
  return passed(
      fmt::format("{:.0f}%, {}", battery->percent, battery->powered ? "plugged in" : "unplugged"));
}

Symptom try_memory_figures(Runner& runner) {
  constexpr double kKilobytesInMegabyte = 1024;
  const DeviceInfo& device = runner.device();
  MemoryUse worker;
  try {
    worker = Worker(runner).ask(protocol::TryCpus{device.cpus}).memory;
  } catch (const Error& error) {
    if (!error.message().starts_with("cannot pin")) throw;
    return {Health::kNotTried, "its worker cannot be pinned"};
  }
  if (worker.peak_rss_kb == 0)
    return absent("a process cannot see its own use", "results have no figures of memory");
  if (device.free_memory_kb == 0)
    return absent("what is free is not told", "a race cannot see how many workers would fit");
  return passed(fmt::format("{:.0f} MB free; an empty worker takes {:.1f} MB{}",
                            static_cast<double>(device.free_memory_kb) / kKilobytesInMegabyte,
                            static_cast<double>(worker.peak_rss_kb) / kKilobytesInMegabyte,
                            worker.pss_kb ? "" : "; this kernel tells no PSS"));
}

std::vector<SensorRecord> records_of(const protocol::SensorSurvey& survey) {
  std::vector<SensorRecord> records;
  const auto add = [&](const char* kind, std::span<const Thermometer> thermometers) {
    for (const auto& [name, celsius, ignored_because] : thermometers)
      records.push_back(
          {kind, name, celsius ? fmt::format("{:g} °C", *celsius) : "", ignored_because});
  };
  add(kZonesCheck, survey.zones);
  add(kServiceCheck, survey.service.thermometers);
  for (const auto& [cpu, megahertz] : survey.megahertz)
    records.push_back(
        {kFrequencyCheck, fmt::format("cpu{}", cpu), fmt::format("{:g} MHz", megahertz)});
  return records;
}

}  // namespace

std::vector<SensorRecord> check_sensors(Checklist& list, Runner& runner) {
  constexpr std::string_view kRemedy = "report this as a bug, since no sensor should stop nnlap";
  const DeviceInfo& device = runner.device();
  std::optional<protocol::SensorSurvey> known;
  const auto survey = [&]() -> const protocol::SensorSurvey& {
    if (!known) known = runner.ask(protocol::SurveySensors{});
    return *known;
  };
  list.attempt(kZonesCheck, kRemedy, [&] { return judge_zones(survey()); });
  if (!device.android.empty()) {
    list.attempt(kServiceCheck, kRemedy, [&] { return judge_service(survey()); });
    list.attempt("thermal status", kRemedy, [&] { return judge_thermal_status(survey().service); });
  }
  list.attempt(kFrequencyCheck, kRemedy,
               [&] { return judge_frequencies(survey().megahertz, device.cpus); });
  list.attempt("governor", kRemedy, [&] { return judge_governors(device.governors); });
  list.attempt("battery", kRemedy, [&] { return judge_battery(device.battery); });
  list.attempt("memory", kRemedy, [&] { return try_memory_figures(runner); });
  return known ? records_of(*known) : std::vector<SensorRecord>();
}

}  // namespace nnlap
