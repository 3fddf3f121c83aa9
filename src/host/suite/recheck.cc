#include "host/suite/recheck.h"

#include <algorithm>
#include <utility>

#include "host/suite/suspects.h"

namespace nnlap {
namespace {

double total_time_of(const Findings& findings) {
  double total = 0;
  for (const Result& result : cell_results(findings)) total += result.timing->cost();
  return total;
}

struct JudgedTry {
  RepeatVerdict verdict;
  double time = 0;  // Of a clear repeat.
};

// `tries` has the first measurement and the repeats so far. Nothing if another is needed.
std::optional<Recheck> conclude_from(std::span<const JudgedTry> tries) {
  using enum RepeatVerdict;
  const std::size_t count = tries.size();
  const RepeatVerdict last = tries.back().verdict;
  if (last == kWrong) return Recheck{.tries = count, .stands = count};
  if (tries.front().verdict == kRegressed && last != kClear) return Recheck{.tries = count};
  if (last == kRegressed) return Recheck{.tries = count, .stands = count};
  if (count < kMostTries) return std::nullopt;
  const JudgedTry& previous = tries[count - 2];
  if (last != kClear || previous.verdict != kClear) return Recheck{.tries = count};
  // The slower is the middle one of the three, so the next baseline is not a lucky one.
  return Recheck{.tries = count,
                 .stands = tries.back().time > previous.time ? count : count - 1,
                 .cleared = true};
}

// A try that finished before an interruption counts as it is, whatever it showed.
void measure_again(std::span<const Cell> repeats, const CellStore& store, std::size_t jobs,
                   const RepeatListener& on_end) {
  std::vector<const Cell*> waiting;
  for (const Cell& repeat : repeats) {
    if (const std::optional<int> status = store.status_of_try(repeat)) {
      on_end(repeat, store.read(repeat), {.status = *status});
    } else {
      store.prepare_try(repeat);
      waiting.push_back(&repeat);
    }
  }
  dispatch_cells(waiting, store, jobs,
                 [&](const Cell& repeat, CellEnd end) { on_end(repeat, store.read(repeat), end); });
}

}  // namespace

void recheck_suspects(std::span<const Cell> cells, const OldResults& baseline, CellStore& store,
                      std::size_t jobs, const RepeatListener& on_end) {
  std::vector<Findings> documents;
  for (const Cell& cell : cells) documents.push_back(store.read(cell));
  const auto compare = [&] { return diff_results(baseline.documents, documents, baseline.rules); };
  const auto [found, firsts] = [&] {
    const Diff diff = compare();
    return std::pair(find_suspects(diff, documents), judge_repeats(diff, documents));
  }();
  std::vector<std::vector<JudgedTry>> tries(cells.size());
  std::vector<std::size_t> suspects;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (store.rechecks().contains(cells[i].folder)) continue;
    tries[i].push_back({firsts[i]});
    // A finished try is judged even if the suite resumes under limits that would not ask for it.
    if (std::ranges::binary_search(found, i) || store.status_of_try(CellStore::try_of(cells[i], 2)))
      suspects.push_back(i);
  }

  for (std::size_t number = 2; !suspects.empty(); ++number) {
    std::vector<Cell> repeats;
    for (const std::size_t i : suspects) repeats.push_back(CellStore::try_of(cells[i], number));
    measure_again(repeats, store, jobs, on_end);
    for (std::size_t i = 0; i < repeats.size(); ++i)
      documents[suspects[i]] = store.read(repeats[i]);

    const std::vector<RepeatVerdict> verdicts = judge_repeats(compare(), documents);
    std::erase_if(suspects, [&](std::size_t i) {
      const bool is_clear = verdicts[i] == RepeatVerdict::kClear;
      tries[i].push_back({verdicts[i], is_clear ? total_time_of(documents[i]) : 0});
      const std::optional<Recheck> recheck = conclude_from(tries[i]);
      if (recheck) store.settle(cells[i], *recheck);
      return recheck.has_value();
    });
  }
}

}  // namespace nnlap
