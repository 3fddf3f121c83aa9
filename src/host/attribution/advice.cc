#include "host/attribution/advice.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "core/base/text.h"
#include "host/attribution/rivalry.h"
#include "host/attribution/roofline.h"

namespace nnlap {
namespace {

constexpr double kLeastShareAtStake = 0.05;
constexpr double kFarUnderTheRoof = 0.2;

// An undisturbed run takes no more than this many times as long as the quickest.
constexpr double kUsualSpread = 1.25;

constexpr std::size_t kMostAdviceOfAKind = 3;
constexpr std::size_t kMostNamedInAdvice = 3;
constexpr double kShareOfThoseNamed = 0.8;

using Rows = std::vector<std::size_t>;

// "a, b and c", or "a, b, c and 4 more".
std::string first_few(std::vector<std::string> items, std::size_t most = kMostNamedInAdvice) {
  if (const std::size_t count = items.size(); count > most + 1) {
    items.resize(most);
    items.push_back(fmt::format("{} more", count - most));
  }
  if (items.size() == 1) return items.front();
  return join(std::span(items).first(items.size() - 1)) + " and " + items.back();
}

// Each row's time, less an even share for each call of what the profiler added within operators.
std::vector<double> times_without_overhead(const Profile& profile, QuietTimes times) {
  double added = 0;
  if (profile.overhead && profile.overhead->verdict() == Verdict::kSlower) {
    added = profile.run_time - (profile.run_time / profile.overhead->ratio) -
            std::max(profile.unaccounted(), 0.0);
  }
  double calls = 0;
  for (const OperatorTime& row : profile.operators) calls += row.calls;
  const double each = std::max(added, 0.0) / std::max(calls, 1.0);
  for (std::size_t row = 0; row < times.size(); ++row)
    times[row] = std::max(times[row] - (each * profile.operators[row].calls), 0.0);
  return times;
}

double undisturbed_run_time(const Result& result) {
  const double profiled = result.profile->run_time;
  if (!result.timing) return profiled;
  const Summary& runs = result.timing->summary;
  const bool is_cpus_work = result.backend.adapters().empty() && result.timing->cpu_time > 0;
  return std::min({profiled, runs.median, kUsualSpread * runs.min,
                   is_cpus_work ? result.timing->cpu_time : profiled});
}

bool does_the_same_work(const Result& a, const Result& b) {
  return a.model.hash == b.model.hash && a.model.signature == b.model.signature &&
         std::ranges::equal(a.inputs, b.inputs, {}, &TensorRecord::shape, &TensorRecord::shape);
}

class Adviser {
 public:
  Adviser(const Findings& findings, std::size_t index, const QuietTimes& quiet_times)
      : findings_(&findings),
        index_(index),
        result_(&findings.results[index]),
        profile_(&*result_->profile),
        rows_(profile_->operators),
        times_(times_without_overhead(*profile_, quiet_times)),
        run_time_(undisturbed_run_time(*result_)),
        disturbance_(std::max(std::reduce(times_.begin(), times_.end()) - run_time_, 0.0)),
        has_a_remedy_(rows_.size()) {}

  std::vector<Advice> advise() && {
    advise_on_fallback();
    advise_on_layout();
    advise_on_rivals();
    advise_on_roofline();
    std::ranges::stable_sort(advice_, std::greater(), &Advice::time);
    std::map<AdviceKind, std::size_t> counts;
    std::vector<Advice> kept;
    for (Advice& advice : advice_) {
      if (++counts[advice.kind] <= kMostAdviceOfAKind) kept.push_back(std::move(advice));
    }
    return kept;
  }

 private:
  void advise_on_fallback() {
    const Rows rows = slowest_first([&](std::size_t row) { return rows_[row].fallback; });
    if (!is_worth_telling(sure_time_of(rows))) return;
    const auto& settings = result_->backend.settings;
    const Delegation delegation =
        settings ? settings->delegation.value_or(Delegation{}) : Delegation{};
    const std::string usual_remedy = fmt::format(
        "replace {0} with what the delegate takes, move {0} out of the model, or try another "
        "backend",
        rows.size() == 1 ? "it" : "them");
    add(AdviceKind::kFallback, rows, sure_time_of(rows),
        fmt::format("{} fell back to the engine's CPU kernels{}: {}.", describe_rows(rows),
                    known_causes(rows, delegation),
                    delegation.remedy.empty() ? usual_remedy : delegation.remedy));
    for (const std::size_t row : rows) has_a_remedy_[row] = true;
  }

  // Only what a delegate has said itself, as "TYPE (reason)".
  std::string known_causes(const Rows& rows, const Delegation& delegation) const {
    std::vector<std::string> causes;
    for (const std::string& type : types_of(rows)) {
      for (const std::string& cause : delegation.causes) {
        if (cause.starts_with(type + " (") && !cause.ends_with(" times)")) causes.push_back(cause);
      }
    }
    return causes.empty() ? "" : ", since the delegate refused " + first_few(causes);
  }

  void advise_on_layout() {
    const Rows rows =
        slowest_first([&](std::size_t row) { return rows_[row].mapping == Mapping::kInserted; });
    if (!is_worth_telling(sure_time_of(rows))) return;
    const auto has_place = [](const OperatorTime& row) { return row.place.has_value(); };
    const auto earlier = std::views::reverse(rows_.first(rows.front()));
    const auto later = rows_.subspan(rows.front());
    const auto before = std::ranges::find_if(earlier, has_place);
    const auto after = std::ranges::find_if(later, has_place);
    std::vector<std::string> sides;
    if (before != earlier.end()) sides.push_back("after " + label_of(*before));
    if (after != later.end()) sides.push_back("before " + label_of(*after));
    const char* remedy = "change the operators there, or ";
    if (before == earlier.end()) remedy = "give the model's input another layout or type, or ";
    if (after == later.end()) remedy = "give the model's output another layout or type, or ";
    const char* const lead_in = rows.size() == 1 ? " " : ", the slowest ";
    add(AdviceKind::kLayout, rows, sure_time_of(rows),
        fmt::format("The engine inserted {} of layout or type ({}){}: {}try another backend.",
                    count_of(std::ssize(rows), "change"), first_few(types_of(rows)),
                    sides.empty() ? "" : lead_in + join(sides, " and "),
                    sides.empty() ? "" : remedy));
  }

  // Of several rivals that are faster at one type, only the best is told of.
  void advise_on_rivals() {
    const auto gain = [](const Lag& lag) { return lag.time - lag.rival_time; };
    std::map<std::string, std::pair<Lag, std::size_t>> best;
    for (std::size_t other = 0; other < findings_->results.size(); ++other) {
      const Result& rival = findings_->results[other];
      if (other == index_ || !rival.profile || rival.standing() != Standing::kPassed ||
          !does_the_same_work(*result_, rival))
        continue;
      for (const Lag& lag : find_lags(*profile_, times_, disturbance_, *rival.profile)) {
        if (auto& known = best[lag.type]; gain(lag) > gain(known.first)) known = {lag, other};
      }
    }
    for (auto& [type, found] : best) {
      auto& [lag, other] = found;
      sort_by_time(lag.rows);
      const auto whole = findings_->ratio(index_, other);
      const double factor = lag.time / lag.rival_time;
      add(AdviceKind::kFasterElsewhere, lag.rows, gain(lag),
          fmt::format("{} is {:.{}f} times as fast at {}{}.", findings_->results[other].label,
                      factor, factor < 9.95 ? 1 : 0, describe_stretches(lag),
                      whole && whole->verdict() == Verdict::kFaster
                          ? ", and faster overall: use it instead"
                          : ": try a split with `nnlap plan`"));
      for (const std::size_t row : lag.rows) has_a_remedy_[row] = true;
    }
  }

  std::string describe_stretches(const Lag& lag) const {
    Rows main = lag.rows;
    const auto others =
        std::erase_if(main, [&](std::size_t row) { return rows_[row].type != lag.type; });
    return describe_rows(main) +
           (others == 0 ? ""
                        : fmt::format(" (with {} nearby)",
                                      count_of(static_cast<std::int64_t>(others), "other")));
  }

  void advise_on_roofline() {
    if (!profile_->roofline) return;
    const auto least = [&](std::size_t row) {
      return time_at_roof(rows_[row], *profile_->roofline);
    };
    std::map<std::string, Rows> by_type;
    for (const std::size_t row : slowest_first([&](std::size_t row) {
           return !has_a_remedy_[row] && least(row) && *least(row) < kFarUnderTheRoof * times_[row];
         }))
      by_type[rows_[row].type].push_back(row);

    for (const auto& [type, rows] : by_type) {
      double at_roof = 0;
      for (const std::size_t row : rows) at_roof += *least(row);
      const double time = sure_time_of(rows);
      if (at_roof >= kFarUnderTheRoof * time || !is_worth_telling(time - at_roof)) continue;
      const OperatorTime& slowest = rows_[rows.front()];
      const double percent = 100 * at_roof / time;
      const bool is_one = rows.size() == 1;
      add(AdviceKind::kUnderRoofline, rows, time - at_roof,
          fmt::format("{} {} {} of the {}: try another backend, or {}.", describe_rows(rows),
                      is_one ? "reaches" : "reach",
                      percent < 1 ? "under 1%" : fmt::format("only {:.0f}%", percent),
                      slowest.multiply_accumulates ? "f32 roofline" : "memory's bandwidth",
                      slowest.multiply_accumulates
                          ? fmt::format("other shapes for {}", is_one ? "it" : "them")
                          : fmt::format("export the model without {}", is_one ? "it" : "them")));
    }
  }

  void add(AdviceKind kind, const Rows& rows, double time, std::string message) {
    advice_.push_back({kind, std::move(message), time, rows});
  }

  bool is_worth_telling(double time) const {
    return time >= std::max(kLeastTimeOfASpot, kLeastShareAtStake * run_time_);
  }

  double time_of_rows(const Rows& rows) const {
    double time = 0;
    for (const std::size_t row : rows) time += times_[row];
    return time;
  }

  double sure_time_of(const Rows& rows) const { return time_of_rows(rows) - disturbance_; }

  void sort_by_time(Rows& rows) const {
    std::ranges::stable_sort(rows, std::greater(), [&](std::size_t row) { return times_[row]; });
  }

  Rows slowest_first(const std::function<bool(std::size_t)>& is_wanted) const {
    Rows rows;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (is_wanted(row)) rows.push_back(row);
    }
    sort_by_time(rows);
    return rows;
  }

  // In the order of the rows.
  std::vector<std::string> types_of(const Rows& rows) const {
    std::set<std::string_view> seen;
    std::vector<std::string> types;
    for (const std::size_t row : rows) {
      if (seen.insert(rows_[row].type).second) types.push_back(rows_[row].type);
    }
    return types;
  }

  static std::string number_of_row(const OperatorTime& row) {
    return fmt::format("{}#{}", row.mapping == Mapping::kGuess ? "~" : "", row.place->text());
  }

  static std::string label_of(const OperatorTime& row) {
    return row.place ? fmt::format("{} {}", row.type, number_of_row(row)) : row.name;
  }

  // "Conv #4", "Conv #4, #9 and #2", or "Conv #4, Add #5 and 7 more", which take little time.
  std::string describe_rows(const Rows& rows) const {
    std::vector<std::string> labels;
    const OperatorTime* last = nullptr;
    double time_to_name = kShareOfThoseNamed * time_of_rows(rows);
    std::size_t named = 0;
    for (const std::size_t index : rows) {
      if (time_to_name >= 0 && named < kMostNamedInAdvice) ++named;
      time_to_name -= times_[index];
      const OperatorTime& row = rows_[index];
      const bool continues = row.place && last != nullptr && last->place && last->type == row.type;
      labels.push_back(continues ? number_of_row(row) : label_of(row));
      last = &row;
    }
    return first_few(std::move(labels), named);
  }

  const Findings* findings_;
  std::size_t index_;
  const Result* result_;
  const Profile* profile_;
  std::span<const OperatorTime> rows_;
  std::vector<double> times_;  // By row, without the profiler's overhead.
  double run_time_;
  // How much longer than that run the rows still take together, as they do where an engine tells
  // only means. All of it may have fallen on the very rows that look slow.
  double disturbance_;
  std::vector<bool> has_a_remedy_;  // By row: earlier advice says more than the roofline could.
  std::vector<Advice> advice_;
};

}  // namespace

void add_advice(Findings& findings, std::span<const QuietTimes> quiet_times) {
  for (std::size_t i = 0; i < findings.results.size(); ++i) {
    if (std::optional<Profile>& profile = findings.results[i].profile)
      profile->advice = Adviser(findings, i, quiet_times[i]).advise();
  }
}

}  // namespace nnlap
