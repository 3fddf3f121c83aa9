#include "host/history/trend.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/text.h"
#include "host/history/accuracy_change.h"
#include "host/history/disturbance.h"
#include "host/history/line_up.h"
#include "host/history/output_change.h"
#include "host/history/rise.h"

namespace nnlap {
namespace {

// A warning came or went with a step if it holds on most of this many nights on one side only.
constexpr std::size_t kNightsThatTellAWarning = 7;

NightState state_of(const CellSide* side) {
  using enum WarningCode;
  if (side == nullptr) return NightState::kMissing;
  if (side->result().status == Status::kFailed) return NightState::kFailed;
  if (side->result().status != Status::kOk || !side->times()) return NightState::kMissing;
  if (side->result().has_wrong_outputs()) return NightState::kWrong;
  const bool disturbed =
      side->has_warning(kBusy) || side->has_warning(kThrottled) || side->has_warning(kSharedCore);
  return disturbed ? NightState::kDisturbed : NightState::kSound;
}

Outlook outlook_after(NightState fault) {
  if (fault == NightState::kMissing) return Outlook::kAbsent;
  return fault == NightState::kFailed ? Outlook::kFailing : Outlook::kWrong;
}

// A figure that a trend follows.
struct Followed {
  const Metric* metric;
  std::optional<TimedPart> part;  // If it tells of speed.
  bool has_levels = true;
};

// Those that diff judges.
std::vector<Followed> figures_to_follow(const CellSide& side) {
  std::vector<Followed> all;
  if (side.result().generation) {
    all = {{&metric_named("decode_tokens"), TimedPart::kDecode},
           {&metric_named("prefill_tokens"), TimedPart::kPrefill}};
  } else {
    const bool in_streams = side.times() && side.times()->throughput;
    all = {{&metric_named(in_streams ? "streams" : "median"), TimedPart::kWhole}};
  }
  for (const Metric& metric : all_metrics()) {
    if (!metric.regression.empty()) all.push_back({&metric});
  }
  for (const char* name : {"accuracy", "perplexity"})
    all.push_back({.metric = &metric_named(name), .has_levels = false});
  return all;
}

std::optional<Figure> figure_on(const CellSide* side, const Metric& metric) {
  if (side == nullptr || !side->times() || side->is_inflated(metric)) return std::nullopt;
  const std::optional<double> value = side->figure(metric);
  if (!value) return std::nullopt;
  const auto& throughput = side->times()->throughput;
  const bool is_throughput = throughput && &metric == &metric_named("streams");
  return Figure{*value, is_throughput ? throughput->interval : side->interval(metric)};
}

// How many times worse `after` is than `before`.
double worsening(const Metric& metric, double before, double after) {
  return metric.better == Better::kLower ? after / before : before / after;
}

std::optional<AccuracyChange> fall_in_accuracy(const CellSide& before, const CellSide& after) {
  auto change = judge_accuracy(before.result(), after.result(), std::nullopt);
  return change && change->regressed ? change : std::nullopt;
}

// Whether more than a lone spike, and over a quarter of its nights, are past the threshold from it.
bool is_noisy(const SeriesLevel& level, std::span<const NightlyValue> series, double threshold) {
  const auto nights = series.subspan(level.first, level.end - level.first);
  const auto strays = std::ranges::count_if(nights, [&](const NightlyValue& night) {
    return std::abs(std::log(night.value / level.value)) > std::log1p(threshold);
  });
  return strays > 1 && 4 * strays > std::ssize(nights);
}

// Lower for the trend that is shown first.
std::pair<Outlook, double> rank_of(const TrendPosition& position) {
  const auto& [outlook, metric, was, now, since] = position;
  return {outlook, metric == nullptr ? 0 : -std::abs(std::log(now / was))};
}

class TrendMaker {
 public:
  TrendMaker(const SidesByNight& sides, double threshold) : sides_(sides), threshold_(threshold) {
    for (const CellSide* side : sides) trend_.states.push_back(state_of(side));
  }

  Trend make() && {
    const CellSide* named = nullptr;
    for (const CellSide* side : sides_) {
      if (side != nullptr && (named == nullptr || side->times())) named = side;
    }
    trend_.cell = named->cell();
    for (const Followed& followed : figures_to_follow(*named)) follow(followed);
    list_other_outputs();
    list_faults();
    std::ranges::stable_sort(trend_.events, {}, &TrendEvent::night);
    return std::move(trend_);
  }

 private:
  using Nights = std::span<const std::size_t>;

  bool counts(std::size_t night) const { return trend_.states[night] <= NightState::kDisturbed; }

  void follow(const Followed& followed) {
    const Metric& metric = *followed.metric;
    TrendLine series{&metric};
    std::vector<std::size_t> counted;
    std::vector<NightlyValue> values;
    for (std::size_t night = 0; night < sides_.size(); ++night) {
      const auto& figure = series.figures.emplace_back(figure_on(sides_[night], metric));
      if (!figure || !counts(night) || figure->value <= 0 || !followed.has_levels) continue;
      const double reach = figure->interval ? figure->interval->relative_reach(figure->value) : 0;
      counted.push_back(night);
      values.push_back({figure->value, followed.part ? std::max(reach, kLeastReach) : reach});
    }
    if (std::ranges::none_of(series.figures, &std::optional<Figure>::has_value)) return;
    if (!values.empty()) {
      const double threshold = std::max(threshold_, metric.noise / values.back().value);
      const Staircase found = find_steps(values, threshold);
      for (const auto& [first, end, value] : found.levels)
        series.levels.push_back({counted[first], counted[end - 1] + 1, value});
      for (std::size_t i = 0; i < found.steps.size(); ++i) add_step(followed, counted, found, i);
      if (!found.steps.empty()) judge_levels(followed, counted, found, threshold);
      judge_ends(metric, counted, values, threshold);
      if (followed.part && is_noisy(found.levels.back(), values, threshold))
        propose({Outlook::kNoisy});
    }
    trend_.series.push_back(std::move(series));
  }

  static Nights nights_of(const SeriesLevel& level, Nights counted) {
    return counted.subspan(level.first, level.end - level.first);
  }

  void add_step(const Followed& followed, Nights counted, const Staircase& found,
                std::size_t index) {
    const SeriesLevel& before = found.levels[index];
    const SeriesLevel& after = found.levels[index + 1];
    SeriesStep step = found.steps[index];
    std::vector<Change> changes =
        list_changes(*sides_[counted[step.earliest - 1]], *sides_[counted[step.latest]]);
    add_changed_warnings(nights_of(before, counted), nights_of(after, counted), changes);
    step.earliest = counted[step.earliest];
    step.latest = counted[step.latest];
    trend_.events.push_back({.night = counted[after.first],
                             .last = counted[after.first],
                             .reason = excuse_for(followed, counted, before, after),
                             .changes = std::move(changes),
                             .metric = followed.metric,
                             .before = before.value,
                             .after = after.value,
                             .step = step});
  }

  void add_changed_warnings(Nights before, Nights after, std::vector<Change>& changes) const {
    // The share of the nights after that have each warning, less that of the nights before.
    std::map<std::string, double> rise;
    const auto tally = [&](Nights nights, double sign) {
      for (const std::size_t night : nights) {
        std::set<std::string> codes;
        for (const NamedWarning& warning : sides_[night]->warnings()) codes.insert(warning.code);
        for (const std::string& code : codes)
          rise[code] += sign / static_cast<double>(nights.size());
      }
    };
    tally(before.last(std::min(before.size(), kNightsThatTellAWarning)), -1);
    tally(after.first(std::min(after.size(), kNightsThatTellAWarning)), 1);
    constexpr double kClearRise = 0.7;
    for (const auto& [code, share] : rise) {
      if (share > kClearRise) changes.push_back({"warning", "", code});
      if (share < -kClearRise) changes.push_back({"warning", code, ""});
    }
  }

  // By diff's rule, which must hold for most pairs of nights: one night's warning excuses nothing.
  std::string excuse_for(const Followed& followed, Nights counted, const SeriesLevel& before,
                         const SeriesLevel& after) const {
    if (!followed.part) return "";
    const Nights earlier = nights_of(before, counted);
    const Nights later = nights_of(after, counted);
    const double ratio = worsening(*followed.metric, before.value, after.value);
    const std::size_t pairs = std::max(earlier.size(), later.size());
    std::vector<std::string> excuses;
    for (std::size_t i = 0; i < pairs; ++i) {
      const CellSide& a = *sides_[earlier[i % earlier.size()]];
      const CellSide& b = *sides_[later[i % later.size()]];
      if (!a.times(*followed.part) || !b.times(*followed.part)) continue;
      std::string excuse = explain_by_disturbance(a, b, *followed.part, ratio);
      if (!excuse.empty()) excuses.push_back(std::move(excuse));
    }
    return 2 * excuses.size() > pairs ? excuses.front() : "";
  }

  void judge_levels(const Followed& followed, Nights counted, const Staircase& found,
                    double threshold) {
    const Metric& metric = *followed.metric;
    const auto set_against = [&](Outlook outlook, const SeriesLevel& was, const SeriesLevel& now) {
      propose({outlook, &metric, was.value, now.value, counted[was.end]});
    };
    const auto is_worse = [&](const SeriesLevel& was, const SeriesLevel& now) {
      return worsening(metric, was.value, now.value) > 1 + threshold;
    };
    const auto differ = [&](const SeriesLevel& a, const SeriesLevel& b) {
      return is_worse(a, b) || is_worse(b, a);
    };
    std::span levels(found.levels);
    if (found.steps.back().kind == SeriesStep::Kind::kUnconfirmed) {
      const SeriesLevel& alone = levels.back();
      levels = levels.first(levels.size() - 1);
      if (is_worse(levels.back(), alone)) set_against(Outlook::kInDoubt, levels.back(), alone);
    }
    if (levels.size() < 2) return;
    const SeriesLevel& now = levels.back();
    const SeriesLevel& best = *std::ranges::max_element(levels, {}, [&](const SeriesLevel& level) {
      return worsening(metric, level.value, now.value);
    });
    // A level that was left and regained counts from its last time.
    const auto last_like = [&](const SeriesLevel& level) -> const SeriesLevel& {
      return *std::find_if(levels.rbegin() + 1, levels.rend(), [&](const SeriesLevel& other) {
        return !differ(other, level) && differ(other, now);
      });
    };
    if (is_worse(best, now)) {
      const SeriesLevel& was = last_like(best);
      const bool is_excused = !excuse_for(followed, counted, was, now).empty();
      set_against(is_excused ? Outlook::kInDoubt : Outlook::kWorse, was, now);
    } else if (is_worse(now, levels.front()) &&
               excuse_for(followed, counted, levels.front(), now).empty()) {
      set_against(Outlook::kBetter, last_like(levels.front()), now);
    } else {
      propose({Outlook::kRecovered});
    }
  }

  // Each end is a single night, so this can only raise a doubt.
  void judge_ends(const Metric& metric, Nights counted, std::span<const NightlyValue> values,
                  double threshold) {
    std::vector<NightlyValue> costs;
    for (const auto& [value, reach] : values) costs.push_back({worsening(metric, 1, value), reach});
    const std::optional<std::size_t> start = find_rise(costs, threshold);
    if (!start) return;
    const std::size_t since = counted[*start];
    // Levels that tell of the whole rise tell it better.
    const TrendPosition& known = trend_.position;
    if (known.metric == &metric && known.outlook <= Outlook::kInDoubt && known.since <= since)
      return;
    propose({Outlook::kInDoubt, &metric, values.front().value, values.back().value, since});
  }

  void propose(const TrendPosition& position) {
    trend_.position = std::ranges::min(trend_.position, position, {}, rank_of);
  }

  // Nights in a row that failed, had wrong outputs or lack the cell. Before its first night, a cell
  // is not missing.
  void list_faults() {
    const std::vector<NightState>& states = trend_.states;
    const CellSide* last_good = nullptr;
    std::size_t night = 0;
    while (sides_[night] == nullptr) ++night;
    for (; night < states.size(); ++night) {
      if (counts(night)) {
        last_good = sides_[night];
        continue;
      }
      TrendEvent& event = trend_.events.emplace_back(fault_on(night, last_good));
      while (night + 1 < states.size() && states[night + 1] == states[night]) event.last = ++night;
      // What no longer gives a figure is not judged by its old ones.
      if (night + 1 == states.size())
        trend_.position = {.outlook = outlook_after(states[night]), .since = event.night};
    }
  }

  TrendEvent fault_on(std::size_t night, const CellSide* last_good) const {
    TrendEvent event{TrendEvent::Kind::kMissing, night, night};
    if (trend_.states[night] == NightState::kMissing) return event;
    const bool has_failed = trend_.states[night] == NightState::kFailed;
    event.kind = has_failed ? TrendEvent::Kind::kFailed : TrendEvent::Kind::kWrong;
    event.reason = error_line(sides_[night]->result());
    if (last_good != nullptr) event.changes = list_changes(*last_good, *sides_[night]);
    // A failure may come before most of the circumstances are known.
    std::erase_if(event.changes,
                  [&](const Change& change) { return has_failed && change.after.empty(); });
    return event;
  }

  // Outputs and accuracy have no noise, so each night is set against the last good one.
  void list_other_outputs() {
    const CellSide* before = nullptr;
    std::vector<std::pair<const CellSide*, std::size_t>>
        falls;  // The side before each, and its night.
    for (std::size_t night = 0; night < sides_.size(); ++night) {
      if (!counts(night)) continue;
      if (before != nullptr) {
        compare_outputs(*before, night);
        if (const auto fall = fall_in_accuracy(*before, *sides_[night])) {
          trend_.events.push_back({TrendEvent::Kind::kAccuracy, night, night, "",
                                   list_changes(*before, *sides_[night]), &metric_named("accuracy"),
                                   fall->before, fall->after});
          falls.emplace_back(before, night);
        }
      }
      before = sides_[night];
    }
    for (const auto& [side, night] : falls) {
      if (const auto fall = fall_in_accuracy(*side, *before))
        propose({Outlook::kWorse, &metric_named("accuracy"), fall->before, fall->after, night});
    }
  }

  void compare_outputs(const CellSide& before, std::size_t night) {
    const OutputChange outputs = judge_output_change(before, *sides_[night]);
    if (outputs.kind != OutputChange::Kind::kChanged && !outputs.more_nan) return;
    trend_.events.push_back({TrendEvent::Kind::kOutputs, night, night,
                             outputs.more_nan ? "they hold new NaN" : outputs.reason,
                             list_changes(before, *sides_[night])});
  }

  std::span<const CellSide* const> sides_;
  double threshold_;
  Trend trend_;
};

}  // namespace

bool TrendEvent::is_for_the_worse() const {
  return metric == nullptr || worsening(*metric, before, after) > 1;
}

History follow_cells(std::span<const Night> nights, double threshold) {
  History history{nights, threshold};
  for (const SidesByNight& cell : line_up_cells(nights))
    history.trends.push_back(TrendMaker(cell, threshold).make());
  std::ranges::sort(history.trends, {}, [](const Trend& trend) {
    return std::pair(rank_of(trend.position), trend.cell);
  });
  return history;
}

}  // namespace nnlap
