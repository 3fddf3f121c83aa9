#include "host/generator/generator.h"

#include <cstring>

#include "core/base/interrupt.h"
#include "host/candidates/race.h"
#include "host/generator/entry_list.h"
#include "host/generator/figures.h"
#include "host/generator/quality.h"
#include "host/generator/settings.h"
#include "host/inputs/sample_files.h"
#include "host/measure/device_rates.h"

namespace nnlap {
namespace {

constexpr std::int64_t kRunsForAnInterval = 6;

std::optional<std::string> read_text_to_score(const std::string& path) {
  if (path.empty()) return std::nullopt;
  return in_context(path, [&] {
    std::string text = read_decoded(path, limits::kSettingsBytes);
    if (text.find('\0') != std::string::npos) throw usage_error("it is not text");
    std::erase(text, '\r');
    return text;
  });
}

TokenIds new_tokens_of(LiveSession& session) {
  const HeldTensor output = session.outputs().at(0);
  TokenIds tokens(output->count());
  std::memcpy(tokens.data(), output->bytes.data(), output->bytes.size());
  return tokens;
}

std::string precision_of(const Entrant& entrant) {
  std::string weights = entrant.model->precision();
  const ElementType computed = entrant.settings.float_type.value_or(ElementType::kF32);
  if (computed == ElementType::kF32 || lowercase(weights) == name_of(computed)) return weights;
  return fmt::format("{} in {}", weights, name_of(computed));
}

class Generator {
 public:
  explicit Generator(const GenerateRequest& request)
      : request_(&request),
        common_(request.comparison.common),
        text_(read_text_to_score(request.quality.text_file)),
        entries_(request),
        limited_(most_limited(entries_.models())) {
    common_.timing.least_runs = kRunsForAnInterval;
  }

  Findings run() && {
    // Before any model is loaded, as far as the prompt's length is known.
    std::vector<GenerationSetting> settings = choose_settings(*request_, known_length(), limited_);
    entries_.try_out();
    write_scripts();
    if (!scripts_.empty())
      settings = choose_settings(*request_, scripts_.front().prompt_tokens(), limited_);
    check_quality();
    if (request_->measures_bandwidth) measure_bandwidths();

    try {
      for (const GenerationSetting& setting : settings) measure_at(setting);
      if (request_->prompt.text) add_texts();
    } catch (const Interrupted&) {
      for (Result& result : findings_.results) {
        if (!result.error) result.status = Status::kInterrupted;
      }
    }
    if (settings.size() == 1 && findings_.results.size() > 1)
      findings_.winner = findings_.best([](const Result&) { return true; });
    return std::move(findings_);
  }

 private:
  std::optional<std::int64_t> known_length() const {
    const PromptRequest& prompt = request_->prompt;
    if (prompt.text) return 1;
    return prompt.ids.empty() ? std::nullopt : std::optional(std::ssize(prompt.ids));
  }

  // With no check and no prompt to share, only the number of tokens must be the same.
  void write_scripts() {
    const std::vector<Entrant*> able = entries_.able();
    const bool share = common_.outputs.check || known_length();
    for (std::size_t i = 0; i < able.size(); ++i) {
      if (i == 0 || (!share && able[i]->model != able[i - 1]->model)) {
        scripts_.emplace_back(share ? std::span(able) : std::span(able).subspan(i, 1), *request_,
                              text_);
      }
      script_of_[able[i]] = &scripts_.back();
    }
  }

  void check_quality() {
    if (!common_.outputs.check) {
      for (Entrant& entrant : entries_.entrants()) entrant.check.reason = "--no-check was given";
      return;
    }
    if (scripts_.empty()) return;
    const Script& script = scripts_.front();
    Windows windows =
        cut_windows(script, request_->quality,
                    limited_ == nullptr ? std::nullopt : limited_->facts.context_limit);
    for (Entrant* entrant : entries_.able())
      entrant->attempt([&] { entries_.require_room(*entrant->model, windows.length, "--window"); });
    if (std::vector<Entrant*> able = entries_.able(); !able.empty())
      judge_quality(std::move(able), script, std::move(windows), request_->quality,
                    *common_.observer);
  }

  static std::pair<int, std::string> readers_of(const Entrant& entrant) {
    return {entrant.description.backend.thread_count(), entrant.description.backend.cpus};
  }

  void measure_bandwidths() {
    const MemoryLimit limit(common_.memory_limit_kb, entries_.runner().device());
    for (Entrant* entrant : entries_.able()) {
      if (bandwidths_.contains(readers_of(*entrant))) continue;
      common_.observer->on_progress("measuring the memory", std::nullopt);
      try {
        bandwidths_[readers_of(*entrant)] =
            measure_bandwidth(entries_.runner(), entrant->description.backend, limit);
      } catch (const Error& error) {
        entrant->description.notices.note("the memory's bandwidth was not measured: " +
                                          error.message());
      }
    }
  }

  Measurement measurement_of(Entrant& entrant, const GenerationSetting& setting) {
    Measurement measurement{.description = entrant.description, .error = entrant.error};
    measurement.verdicts.check = entrant.check;
    if (entrant.check_time > 0) measurement.verdicts.check_time = entrant.check_time;
    measurement.attempt([&] {
      entries_.require_room(*entrant.model, setting.context, "--depth or --context");
      const std::int64_t cache_kb =
          setting.context * entrant.model->facts.cache_bytes_per_token.value_or(0) / 1024;
      measurement.candidate = {
          .label = entrant.label(),
          .runner = entrant.runner,
          .open = [&entrant, inputs = script_of_.at(&entrant)->inputs_for(setting)](
                      const Candidate&) { return entrant.open(inputs); },
          .plan = entrant.plan,
          .scenario = common_.scenario,
          .memory_kb = entrant.trial_peak_kb + cache_kb};
    });
    return measurement;
  }

  // Keeps what was finished before it throws Interrupted.
  void measure_at(const GenerationSetting& setting) {
    const std::span<Entrant> entrants = entries_.entrants();
    std::deque<Measurement> measurements;
    std::vector<Measurement*> field;
    for (Entrant& entrant : entrants)
      field.push_back(&measurements.emplace_back(measurement_of(entrant, setting)));
    std::vector<TokenIds> tokens(field.size());
    const Inspection keep_tokens = [&](std::size_t i, LiveSession session) {
      tokens[i] = new_tokens_of(session);
      return field[i]->verdicts.standing();
    };

    std::vector<Comparison> comparisons;
    bool interrupted = false;
    try {
      time_field(field, common_, {}, keep_tokens, comparisons);
    } catch (const Interrupted&) {
      interrupted = true;
    }
    std::vector<Result> results;
    for (std::size_t i = 0; i < field.size(); ++i)
      results.push_back(result_of(entrants[i], *field[i], setting, std::move(tokens[i])));
    keep_timed(results, comparisons);
    compare_parts(field, results, comparisons);
    for (Comparison& pair : comparisons) {
      pair.a += findings_.results.size();
      pair.b += findings_.results.size();
    }
    std::ranges::move(results, std::back_inserter(findings_.results));
    std::ranges::move(comparisons, std::back_inserter(findings_.comparisons));
    if (interrupted) throw Interrupted();
  }

  Result result_of(const Entrant& entrant, const Measurement& measurement,
                   const GenerationSetting& setting, TokenIds tokens) const {
    const DecoderFacts& facts = entrant.model->facts;
    Result result = make_result(measurement, false);
    Generation& generation = result.generation.emplace(
        Generation{.setting = setting,
                   .context_limit = facts.context_limit,
                   .weights = facts.weights,
                   .weight_bytes_per_token = facts.weight_bytes_per_token});
    if (!script_of_.contains(&entrant)) return result;
    const Script& script = *script_of_.at(&entrant);
    generation.prompt_source = script.prompt_source();
    if (script.prompt_tokens()) generation.prompt_ids = script.inputs_for(setting).prompt;
    if (!result.timing) return result;

    result.backend.precision = precision_of(entrant);
    generation.decoder = result.backend.settings->decoder;
    generation.tokens = std::move(tokens);
    generation.tokenizing = script.tokenizing_time(*entrant.model);
    generation.times = generation_times(measurement, setting, facts.weight_bytes_per_token);
    generation.load = load_time(entrant.loads, result.find(Phase::kPrepare)->time);
    generation.quality = entrant.quality;
    const auto bandwidth = bandwidths_.find(readers_of(entrant));
    if (bandwidth != bandwidths_.end() && !result.backend.engine.adapter)
      generation.memory_bandwidth = bandwidth->second;
    return result;
  }

  void add_texts() {
    std::vector<Generation*> generations;
    std::vector<TokenIds> sequences;
    for (Result& result : findings_.results) {
      if (!result.timing) continue;
      generations.push_back(&*result.generation);
      sequences.push_back(result.generation->tokens);
    }
    if (sequences.empty()) return;
    try {
      const std::vector<std::string> texts = scripts_.front().codec()->decode(sequences);
      for (std::size_t i = 0; i < texts.size(); ++i) generations[i]->text = texts[i];
    } catch (const Error& error) {
      findings_.results.front().notices.note("the new tokens have no text: " + error.message());
    }
  }

  const GenerateRequest* request_;
  RunRequest common_;
  std::optional<std::string> text_;
  EntryList entries_;
  const LanguageModel* limited_;
  std::deque<Script> scripts_;
  std::map<const Entrant*, const Script*> script_of_;
  std::map<std::pair<int, std::string>, double> bandwidths_;
  Findings findings_;
};

}  // namespace

Findings generate(const GenerateRequest& request) { return Generator(request).run(); }

}  // namespace nnlap
