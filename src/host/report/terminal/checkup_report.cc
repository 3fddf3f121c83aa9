#include "host/report/terminal/checkup_report.h"

#include <array>

#include "core/base/text.h"
#include "host/report/text/phrases.h"
#include "host/report/text/units.h"
#include "host/report/text/width.h"

namespace nnlap {
namespace {

struct HealthMark {
  std::string_view word;
  Tone tone;
};

void write_checkup_title(Page& page, const Checkup& checkup) {
  page.add(checkup.address, Tone::kStrong);
  if (const auto& device = checkup.device) {
    std::vector<std::string> facts{device->model,
                                   device->android.empty() ? "" : "Android " + device->android,
                                   describe_processor(*device), "Linux " + device->kernel,
                                   format_kilobytes(static_cast<double>(device->memory_kb))};
    std::erase(facts, "");
    page.add(": " + join(facts));
  }
  page.line();
}

// Each of the text's own lines begins a new one. A word is never cut.
std::vector<std::string> wrapped(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  for (const std::string_view paragraph : tokens(text, "\n")) {
    lines.emplace_back();
    for (const std::string_view word : tokens(paragraph, " ")) {
      const std::string& last = lines.back();
      if (!last.empty() && display_width(last) + 1 + display_width(word) > width)
        lines.emplace_back();
      lines.back().append(lines.back().empty() ? "" : " ").append(word);
    }
  }
  return lines;
}

void write_checkup_item(Page& page, const CheckupItem& item, std::size_t name_width) {
  constexpr auto kMarks = std::to_array<HealthMark>({{"ok", Tone::kGood},
                                                     {"absent", Tone::kCaution},
                                                     {"FAILED", Tone::kBad},
                                                     {"-", Tone::kFaint}});
  constexpr std::size_t kMarkWidth = 6;
  constexpr std::size_t kPageWidth = 100;
  const Symptom& symptom = item.symptom;
  const HealthMark& mark = kMarks.at(static_cast<std::size_t>(symptom.health));
  page.add(fmt::format("  {:<{}}  ", mark.word, kMarkWidth), mark.tone)
      .add(fmt::format("{:<{}}  ", item.name, name_width));

  const std::size_t margin = kMarkWidth + name_width + 6;
  bool is_first = true;
  const auto write = [&](const std::string& text, Tone tone) {
    for (const std::string& line : wrapped(text, kPageWidth - std::min(margin, kPageWidth / 2)))
      page.add(std::string(std::exchange(is_first, false) ? 0 : margin, ' ')).line(line, tone);
  };
  if (symptom.health == Health::kNotTried) {
    write("not tried: " + symptom.detail, Tone::kFaint);
    return;
  }
  write(symptom.detail + symptom.link_output, Tone::kPlain);
  if (symptom.health == Health::kFail) write("remedy: " + symptom.advice, Tone::kStrong);
  if (symptom.health == Health::kAbsent) write("so " + symptom.advice, Tone::kFaint);
}

void write_sensor_readings(Page& page, std::span<const SensorRecord> sensors) {
  std::vector<Page::Row> rows{{"Kind", "Sensor", "Reading", "Ignored because"}};
  for (const auto& [kind, name, reading, ignored] : sensors)
    rows.push_back({kind, name, reading, ignored});
  page.line();
  page.table(rows, "llll");
}

void write_checkup_conclusion(Page& page, const Checkup& checkup) {
  const std::int64_t failed = checkup.count(Health::kFail);
  if (checkup.interrupted) page.add("Interrupted. ", Tone::kCaution);
  if (failed != 0) {
    page.add(count_of(failed, "check") + " failed", Tone::kBad);
  } else {
    page.add("Nothing failed", checkup.interrupted ? Tone::kPlain : Tone::kGood);
  }
  page.add(".");
  std::vector<std::string> counts;
  for (const auto& [health, words] : {std::pair{Health::kPass, "ok"},
                                      {Health::kAbsent, "absent"},
                                      {Health::kNotTried, "not tried"}}) {
    if (const std::int64_t count = checkup.count(health); count != 0)
      counts.push_back(fmt::format("{} {}", count, words));
  }
  page.line(fmt::format(" {}; it took {:.1f} s.", join(counts),
                        to_seconds(static_cast<double>(checkup.time))));
  if (failed != 0)
    page.line("To report a bug, attach what --json FILE writes. It names no device, host or user.",
              Tone::kFaint);
}

}  // namespace

void write_checkup(Page& page, const Checkup& checkup, bool every_sensor) {
  constexpr std::array kHeadings{"Runner", "CPUs", "Sensors", "Backends"};
  write_checkup_title(page, checkup);
  std::size_t name_width = 0;
  for (const CheckupItem& item : checkup.items) name_width = std::max(name_width, item.name.size());
  std::optional<CheckupPart> part;
  for (const CheckupItem& item : checkup.items) {
    if (std::exchange(part, item.part) != item.part) {
      page.line();
      page.line(kHeadings.at(static_cast<std::size_t>(item.part)), Tone::kStrong);
    }
    write_checkup_item(page, item, name_width);
  }
  if (every_sensor && !checkup.sensors.empty()) write_sensor_readings(page, checkup.sensors);
  page.line();
  write_checkup_conclusion(page, checkup);
}

}  // namespace nnlap
