#include "core/system/android.h"

#include <sys/socket.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "core/system/sysfs.h"

namespace nnlap::android {
namespace {

std::string output_of(std::vector<std::string> command) {
  if (!is_here() || !find_program(command.front())) return {};
  const CommandResult result = run_command(command);
  return result.succeeded() ? result.output : "";
}

std::string_view value_after(std::string_view line, std::string_view key) {
  const std::size_t start = line.find(key);
  if (start == std::string_view::npos) return {};
  line.remove_prefix(start + key.size());
  return line.substr(0, line.find_first_of(",}"));
}

// A line is as in "Temperature{mValue=41.0, mType=3, mName=SKIN, mStatus=0}".
Thermometer read_thermometer(std::string_view line) {
  // The types from the first to the second are no temperatures.
  constexpr int kVoltage = 6;
  constexpr int kPercentage = 8;
  Thermometer thermometer = judge_thermometer(std::string(value_after(line, "mName=")),
                                              parse_real(value_after(line, "mValue=")));
  if (const auto type = parse_integer(value_after(line, "mType="));
      type >= kVoltage && type <= kPercentage)
    thermometer.ignored_because = "it measures no temperature";
  return thermometer;
}

// The outer shell dies with us. The inner one outlives it, and waits for our end of the socket to
// close.
constexpr const char* kGuardian = R"(exec 3<&0; (
trap '' HUP INT TERM PIPE
if said=$(cmd power set-fixed-performance-mode-enabled true 2>&1 </dev/null) && [ -z "$said" ]; then
  echo on; read -r _ <&3; cmd power set-fixed-performance-mode-enabled false </dev/null >/dev/null 2>&1
else
  echo "$said"
fi) &)";

}  // namespace

bool is_here() {
  static const bool kFound = find_program("getprop").has_value();
  return kFound;
}

bool runs_linux_build() {
#ifdef __BIONIC__
  return false;
#else
  // Some boards' Linux has getprop too, but with a C library, and drivers, of its own.
  return is_here() && find_matches("/", "lib*/ld-*").empty();
#endif
}

std::map<std::string, std::string> read_properties() {
  std::map<std::string, std::string> properties;
  const std::string text = output_of({"getprop"});
  for (const std::string_view line : tokens(text, "\r\n")) {
    const std::size_t middle = line.find("]: [");
    if (middle != std::string_view::npos && line.starts_with('[') && line.ends_with(']'))
      properties.emplace(line.substr(1, middle - 1),
                         line.substr(middle + 4, line.size() - middle - 5));
  }
  return properties;
}

std::optional<Battery> read_battery() {
  const std::string text = output_of({"dumpsys", "battery"});
  std::map<std::string_view, std::string_view> fields;
  for (const std::string_view line : tokens(text, "\r\n")) {
    const auto sides = split(line, ':');
    fields.emplace(trim(sides.front()), trim(sides.back()));
  }
  const auto level = parse_real(fields["level"]);
  const auto scale = parse_real(fields["scale"]);
  if (!level || !(scale > 0)) return std::nullopt;
  return Battery{100 * *level / *scale, fields["AC powered"] == "true" ||
                                            fields["USB powered"] == "true" ||
                                            fields["Wireless powered"] == "true"};
}

ThermalReport read_thermal_report() {
  const std::string text = output_of({"dumpsys", "thermalservice"});
  ThermalReport report{parse_integer(find_field(text, "Thermal Status").value_or(""))};
  bool is_current = false;  // The sections before that one may be stale.
  bool clock_is_lowered = false;
  bool is_hot = false;
  bool has_other_alarm = false;  // As for a low battery, which raises Android 11's status too.
  for (const std::string_view line : tokens(text, "\r\n")) {
    is_current |= line.starts_with("Current temperatures from HAL");
    if (is_current && trim(line).starts_with("Temperature{")) {
      const Thermometer& thermometer = report.thermometers.emplace_back(read_thermometer(line));
      (thermometer.ignored_because.empty() ? is_hot : has_other_alarm) |=
          parse_integer(value_after(line, "mStatus=")) > 0;
    } else if (trim(line).starts_with("CoolingDevice{") &&
               contains(value_after(line, "mName="), "cpufreq")) {
      clock_is_lowered |= parse_integer(value_after(line, "mValue=")) > 0;
    }
  }
  report.is_throttling = clock_is_lowered || (report.status > 0 && (is_hot || !has_other_alarm));
  return report;
}

FixedPerformance::FixedPerformance() {
  auto [ours, theirs] = make_socket_pair();
  ChildProcess::spawn({"sh", "-c", kGuardian}, theirs.get(), theirs.get(), theirs.get()).wait();
  theirs = FileDescriptor();
  guardian_ = std::move(ours);
  if (const std::string answer = read_line(); answer != "on") {
    throw engine_error("the device has no fixed-performance mode: {}", answer)
        .with_hint("it needs Android 11 or later; leave --fixed-performance out");
  }
}

FixedPerformance::~FixedPerformance() {
  shutdown(guardian_.get(), SHUT_WR);
  read_line();  // The read returns once the mode is off.
}

std::string FixedPerformance::read_line() const {
  std::string line;
  for (char next = 0; read(guardian_.get(), &next, 1) == 1 && next != '\n';) line += next;
  return line;
}

}  // namespace nnlap::android
