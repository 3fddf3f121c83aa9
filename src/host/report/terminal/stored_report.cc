#include "host/report/terminal/stored_report.h"

#include <algorithm>

#include "host/report/terminal/compare_report.h"
#include "host/report/terminal/generation_report.h"
#include "host/report/terminal/planning_report.h"
#include "host/report/terminal/run_report.h"
#include "host/report/terminal/tuning_report.h"
#include "host/report/text/phrases.h"

namespace nnlap {
namespace {

bool is_whole(const Result& result) {
  const auto& generation = result.generation;
  if (!generation || !result.timing) return true;
  const auto memory = result.final_memory();
  return generation->times && generation->decoder && generation->load && memory &&
         result.find(Phase::kFirstRun) != nullptr;
}

// Each setting has one result for each candidate, and the settings follow each other.
bool has_whole_settings(std::span<const Result> results) {
  if (!std::ranges::all_of(results, [](const Result& each) { return each.generation.has_value(); }))
    return false;
  const auto setting_of = [](const Result& result) { return result.generation->setting; };
  return std::ssize(results) % std::ranges::count(results, setting_of(results[0]), setting_of) == 0;
}

bool is_whole(const Findings& findings) {
  const std::vector<Result>& results = findings.results;
  const auto is_timed = [&](std::optional<std::size_t> i) { return !i || results[*i].timing; };
  const auto joins_timed = [&](const Comparison& pair) {
    return pair.a != pair.b && is_timed(pair.a) && is_timed(pair.b);
  };
  if (!std::ranges::all_of(findings.comparisons, joins_timed)) return false;
  if (const auto& planning = findings.planning) {
    const auto split = planning->best_split;
    return is_timed(planning->best_single) && is_timed(split) &&
           (!split || results[*split].backend.plan) &&
           (planning->best_single || !planning->confirmation);
  }
  if (const auto& tuning = findings.tuning) return tuning->original || !findings.winner;
  return std::ranges::none_of(results,
                              [](const Result& each) { return each.generation.has_value(); }) ||
         (has_whole_settings(results) &&
          std::ranges::all_of(results, [](const Result& each) { return is_whole(each); }));
}

}  // namespace

void write_screen_again(Page& page, const Result& result) {
  if (!result.timing || !is_whole(result)) return;
  if (result.generation) {
    write_one_generation(page, result);
  } else {
    write_results(page, {&result, 1});
  }
}

void write_overview_again(Page& page, const Findings& findings) {
  const std::size_t least = findings.is_a_search() ? 1 : 2;
  if (findings.results.size() < least || !is_whole(findings)) return;
  if (findings.planning) {
    write_planning(page, findings, "");
  } else if (findings.tuning) {
    write_tuning(page, findings, TuningRows::kAll);
  } else if (findings.results.front().generation) {
    write_generations(page, findings);
  } else if (is_shape_sweep(findings.results)) {
    write_results(page, findings.results);
  } else {
    write_comparison(page, findings);
  }
}

}  // namespace nnlap
