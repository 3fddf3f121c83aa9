#include "host/report/terminal/generation_tables.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "host/report/terminal/accelerator_report.h"
#include "host/report/terminal/generation_phrases.h"
#include "host/report/terminal/headline.h"
#include "host/report/terminal/scenario_report.h"
#include "host/report/text/assumptions.h"
#include "host/report/text/phrases.h"
#include "host/report/text/standing.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostOfPath = 24;

const GenerationSetting& setting_of(const Result& result) { return result.generation->setting; }

std::string format_divergence(double nats) {
  return nats >= 0.1 ? format_number(nats) : fmt::format("{:.2g}", nats);
}

std::string short_spec(const Result& result) {
  BackendSpec spec = result.backend.spec;
  spec.library = last_characters(spec.library, kMostOfPath);
  return spec.text();
}

std::string cache_of(const Result& result) {
  const auto bytes = result.generation->decoder->cache_bytes;
  return bytes ? format_bytes(*bytes) : "";
}

// The median and the p90, as in "12.1/14.0 ms".
std::string describe_gaps(const std::optional<TokenGaps>& gaps) {
  if (!gaps) return "";
  const TimeUnit unit(gaps->median.value);
  if (!gaps->p90) return unit.with_unit(gaps->median.value);
  return unit.number(gaps->median.value) + "/" + unit.with_unit(gaps->p90->value);
}

// The results are those of each entrant, setting after setting.
class GenerationTables {
 public:
  GenerationTables(Page& page, const Findings& findings, const Result& first_timed)
      : page_(&page),
        findings_(&findings),
        results_(findings.results),
        first_(&first_timed),
        entrants_(std::ranges::count(results_, setting_of(results_.front()), setting_of)) {}

  void write() {
    write_title();
    write_speeds();
    write_entrants();
    write_remarks();
    write_hardware(*page_, results_);
  }

 private:
  bool varies(const auto& property) const {
    return std::ranges::any_of(results_, [&](const Result& result) {
      return result.timing && property(result) != property(*first_);
    });
  }
  bool sweeps(std::int64_t GenerationSetting::* field) const {
    return std::ranges::any_of(results_, [&](const Result& result) {
      return setting_of(result).*field != setting_of(*first_).*field;
    });
  }

  // The entrant's first result that was timed, or null.
  const Result* standing_for(std::size_t entrant) const {
    for (std::size_t i = entrant; i < results_.size(); i += entrants_) {
      if (results_[i].timing) return &results_[i];
    }
    return nullptr;
  }

  // The entrant that all ratios are to: the reference, or else the first that was timed.
  std::size_t base() const {
    const auto reference = std::ranges::find_if(
        results_, [](const Result& result) { return result.timing && result.check.is_reference; });
    return ((reference == results_.end() ? first_ : &*reference) - results_.data()) % entrants_;
  }

  void write_title() {
    const bool one_model = !varies([](const Result& result) { return result.model.path; });
    flag_wrong_outputs(*page_, results_)
        .add(one_model ? first_->model.path : "Models", Tone::kStrong);
    if (!varies([](const Result& result) { return result.backend.spec; }))
      page_->add(" on ").add(short_spec(*first_), Tone::kStrong);
    GenerationSetting shared = setting_of(*first_);
    if (sweeps(&GenerationSetting::depth)) shared.depth = 0;
    if (sweeps(&GenerationSetting::prompt_tokens)) shared.prompt_tokens = 0;
    page_->add(", " + describe(shared));
    const auto slow = std::ranges::find_if(
        results_, [](const Result& result) { return result.notices.has(WarningCode::kSlowBuild); });
    page_->line(describe_assumptions(slow != results_.end() ? *slow : *first_), Tone::kCaution);
    page_->line();
  }

  // The speed over the base's, with "?" if the two cannot be told apart.
  std::string speed_of(std::size_t row, std::optional<RatioEstimate> Comparison::* part) const {
    const std::size_t base_row = row - (row % entrants_) + base();
    const auto speed = findings_->ratio(row, base_row, part);
    if (!speed) return "";
    return fmt::format("{:.2f}×{}", speed->ratio,
                       speed->verdict() == Verdict::kUndecided ? "?" : " ");
  }

  Page::Row speed_row(std::size_t i, std::span<const Page::Row> above) const {
    const Result& result = results_[i];
    const auto swept = [&](std::int64_t GenerationSetting::* field) {
      return sweeps(field) ? std::to_string(setting_of(result).*field) : "";
    };
    Page::Row row{entrants_ > 1 ? result.label : "", swept(&GenerationSetting::prompt_tokens),
                  swept(&GenerationSetting::depth)};
    if (!result.timing) {
      row.push_back(describe_absence(result, above));
      return row;
    }
    const GenerationTimes& times = *result.generation->times;
    const auto rate = [](const std::optional<Figure>& figure) {
      return figure ? format_number(figure->value) + reach_of(*figure) : "";
    };
    row.insert(
        row.end(),
        {format_time(times.first_token.value) + reach_of(times.first_token),
         rate(times.prefill_rate), speed_of(i, &Comparison::prefill), rate(times.decode_rate),
         speed_of(i, &Comparison::decode), describe_gaps(times.between_tokens),
         times.weight_read_rate ? in_gigabytes(times.weight_read_rate->value) : "", peak_of(result),
         cache_of(result), result.has_wrong_outputs() ? "DIFFERS" : ""});
    return row;
  }

  void write_speeds() {
    Table table{{{"", "Prompt", "Depth", "First token", "Prefill/s", "", "Decode/s", "", "Gap, p90",
                  "GB/s", "Peak", "Cache", ""}},
                "lrrrrrrrrrrrl"};
    for (std::size_t i = 0; i < results_.size(); ++i)
      table.add(speed_row(i, table.rows), tone_of(*findings_, i), i);
    page_->table(std::move(table));
    page_->line();
  }

  static Page::Row entrant_row(const Result& result, std::string label) {
    const Quality quality = result.generation->quality.value_or(Quality{});
    const auto shown = [](const std::optional<Figure>& figure, const auto& format) {
      return figure ? format(figure->value) + bounds_of(*figure, format) : "";
    };
    const auto& top = quality.top_token_agreement;
    const bool differs = result.check.status == Agreement::kDiffers;
    return {
        std::move(label),
        result.backend.precision,
        weight_size(*result.generation),
        format_time(result.generation->load->value) + reach_of(*result.generation->load),
        result.check.is_reference ? "reference" : shown(quality.kl_divergence, format_divergence),
        top ? fmt::format("{:.0f}%", 100 * top->value) : "",
        quality.perplexity ? format_number(quality.perplexity->value) : "",
        differs ? "DIFFERS" : std::string(name_of(result.check.status))};
  }

  void write_entrants() {
    Table table{
        {{"", "Precision", "Weights", "Load", "KL divergence", "Top token", "Perplexity", "Check"}},
        "llrrrrrl"};
    for (std::size_t i = 0; i < entrants_; ++i) {
      if (const Result* result = standing_for(i))
        table.add(entrant_row(*result, entrants_ > 1 ? result->label : ""), tone_of(*result),
                  result - results_.data());
    }
    page_->table(std::move(table));
    page_->line();
  }

  void write_winner() {
    if (!findings_->winner) return;
    const Result& winner = results_[*findings_->winner];
    const std::vector<std::size_t> level = close_rivals(*findings_);
    page_->field(
        "Fastest",
        winner.label + ", over a whole generation" +
            (level.empty() ? "" : ", but not clearly ahead of " + list_labels(*findings_, level)),
        level.empty() ? Tone::kGood : Tone::kCaution);
  }

  // Those that neither the title nor a label names.
  void write_backends() {
    if (!varies([](const Result& result) { return result.backend.spec; })) return;
    std::vector<std::string> lines;
    for (std::size_t i = 0; i < entrants_; ++i) {
      const Result* const result = standing_for(i);
      if (result != nullptr && !contains(result->label, result->backend.spec.text()))
        lines.push_back(fmt::format("{} on {}", result->label, short_spec(*result)));
    }
    page_->fields("Backends", lines, lines.size());
  }

  void write_remarks() {
    write_winner();
    if (!findings_->comparisons.empty()) {
      page_->field("Ratios", fmt::format("speed over that of {}, {}; ? marks one that is undecided",
                                         results_[base()].label,
                                         findings_->comparisons.front().estimate.rounds > 0
                                             ? "in paired rounds"
                                             : "timed one after another"));
    }
    write_backends();
    if (const auto& quality = first_->generation->quality)
      page_->field("Quality", describe_text(*quality));
    std::set<std::string> memory;
    std::set<std::string> limits;
    for (const Result& result : results_) {
      if (!result.timing) continue;
      limits.insert(describe_limit(*result.generation));
      if (const auto bandwidth = result.generation->memory_bandwidth) {
        memory.insert(fmt::format("{} on {}", in_gigabytes(*bandwidth),
                                  count_of(result.backend.spec.thread_count(), "thread")));
      }
    }
    if (!memory.empty()) {
      page_->field("GB/s", "of weights read in decoding; main memory gives " +
                               join(std::vector(memory.begin(), memory.end())));
    }
    page_->field("Context", join(std::vector(limits.begin(), limits.end()), "; "));
    for (std::size_t i = 0; i < entrants_; ++i) {
      const Result* const result = standing_for(i);
      if (result == nullptr || !result->generation->text) continue;
      page_->field(i == 0 ? "Text" : "",
                   (entrants_ > 1 ? result->label + ": " : "") + *result->generation->text);
    }
    for (const Result& result : results_) {
      if (!result.timing || !result.scenario.sustained) continue;
      page_->add("  ").line(row_label(result, results_), Tone::kStrong);
      write_scenario_figures(*page_, result.scenario, *result.timing);
    }
  }

  Page* page_;
  const Findings* findings_;
  std::span<const Result> results_;
  const Result* first_;  // The first result that was timed.
  std::size_t entrants_;
};

}  // namespace

void write_generation_tables(Page& page, const Findings& findings, const Result& first_timed) {
  GenerationTables(page, findings, first_timed).write();
}

}  // namespace nnlap
