#include "host/report/terminal/plan_report.h"

#include "core/base/text.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostSegmentRows = 12;
constexpr std::size_t kLongestRanges = 28;

std::string ranges_text(const std::string& ranges) {
  return ranges.size() <= kLongestRanges
             ? ranges
             : ranges.substr(0, ranges.rfind(',', kLongestRanges)) + ",…";
}

std::string lane_text(const SegmentRecord& segment) {
  const bool pinned = segment.settings && !segment.settings->cpus.empty();
  return fmt::format("{}{}", segment.lane,
                     pinned ? " on CPU " + format_cpus(segment.settings->cpus) : "");
}

void write_each(Page& page, const PlanRecord& plan) {
  const bool in_lanes = has_lanes(plan.placement.executor);
  std::vector<Page::Row> rows{{"Segment", "Operators", "Backend", in_lanes ? "Lane" : "",
                               "Precision", "Starts at", "Transfer", "Time",
                               plan.placement.predicted ? "Predicted" : ""}};
  for (const SegmentRecord& segment : plan.segments) {
    const auto time = [&](double SegmentTimes::* member) {
      return segment.times ? format_time(*segment.times.*member) : "";
    };
    rows.push_back({std::to_string(rows.size() - 1), ranges_text(segment.operators),
                    segment.backend.text(), in_lanes ? lane_text(segment) : "", segment.precision,
                    time(&SegmentTimes::start), time(&SegmentTimes::transfer),
                    time(&SegmentTimes::time),
                    segment.predicted ? format_time(*segment.predicted) : ""});
  }
  page.table(rows, "rllllrrrr");
}

void write_totals(Page& page, const PlanRecord& plan) {
  struct Total {
    std::int64_t segments = 0;
    SegmentTimes times;
  };
  std::map<std::pair<std::size_t, std::string>, Total> totals;
  for (const SegmentRecord& segment : plan.segments) {
    Total& total = totals[{segment.lane, segment.backend.text()}];
    ++total.segments;
    total.times.transfer += segment.times.value_or(SegmentTimes{}).transfer;
    total.times.time += segment.times.value_or(SegmentTimes{}).time;
  }
  const bool in_lanes = has_lanes(plan.placement.executor);
  const bool timed = plan.segments.front().times.has_value();
  std::vector<Page::Row> rows{{"Segments", "Backend", in_lanes ? "Lane" : "", "Transfer", "Time"}};
  for (const auto& [key, total] : totals) {
    rows.push_back({std::to_string(total.segments), key.second,
                    in_lanes ? std::to_string(key.first) : "",
                    timed ? format_time(total.times.transfer) : "",
                    timed ? format_time(total.times.time) : ""});
  }
  page.table(rows, "rllrr");
  page.terminal_field("", "--json and --dot show each segment");
}

void write_transfers(Page& page, const PlanRecord& plan) {
  std::int64_t copied = 0;
  double bytes = 0;
  for (const TransferRecord& transfer : plan.transfers) {
    copied += plan.is_copied(transfer).value_or(false) ? 1 : 0;
    bytes += static_cast<double>(transfer.bytes.value_or(0));
  }
  page.field("Transfers",
             fmt::format("{}{}; {} copied", count_of(std::ssize(plan.transfers), "tensor"),
                         bytes > 0 ? " of " + format_kilobytes(bytes / 1024) : "",
                         copied == 0 ? "none" : std::to_string(copied)));
}

}  // namespace

void write_segments(Page& page, const Result& result) {
  const std::optional<PlanRecord>& plan = result.backend.plan;
  if (!plan || plan->segments.size() == 1) return;
  page.line();
  if (plan->segments.size() <= kMostSegmentRows) {
    write_each(page, *plan);
  } else {
    write_totals(page, *plan);
  }
  write_transfers(page, *plan);
}

}  // namespace nnlap
