// Records a real race of a backend against itself, and replays it through the sampler.
//
//   bench-replay record MODEL THREADS SECONDS > SERIES
//   bench-replay replay TRIALS RATIO < SERIES
//
// A series has a line for each turn: its replicate, what opening that took, its side, when it
// ended, whether its core was shared, and its times. A replay stretches one side's times by RATIO,
// and prints "NAME FIGURE" lines: the share of each verdict, and the seconds that a race took.

#include <fmt/ranges.h>

#include <iostream>
#include <random>
#include <sstream>

#include "../tests/unit/made_up_device.h"
#include "host/candidates/output_checks.h"
#include "host/measure/until_settled.h"
#include "host/result/findings.h"

namespace nnlap {
namespace {

// More than a race asks of one replicate.
constexpr std::int64_t kRecordedRounds = 20;

class Recording : public UntilSettled {
 public:
  using UntilSettled::UntilSettled;

  bool ends_group(const Samples& /*samples*/, const Group& group) override {
    if (group.rounds < kRecordedRounds) return false;
    openings.push_back(group.opening);
    return true;
  }

  std::vector<Nanoseconds> openings;
};

void record(const std::string& model, int threads, Nanoseconds duration) {
  ComparisonRequest request{.models = {model, model},
                            .backends = {{.engine = "litert", .threads = threads}}};
  request.common.outputs.check = false;
  request.common.inputs.one_sample = true;
  CandidateSet set(request, CandidateSet::Purpose::kCompare);
  OutputChecks(set).qualify_all();
  std::vector<Candidate> candidates;
  for (const Measurement& each : set.candidates()) candidates.push_back(each.candidate.value());
  RunnerTestbed testbed(set.runner());
  Recording rule({.time = duration}, {}, candidates);
  const Samples samples = Sampler(testbed, system_clock(), silent_observer(),
                                  sampler_settings(request.common, testbed.device()))
                              .sample(candidates, rule);
  for (std::size_t i = 0; i < samples.series.front().blocks.size(); ++i) {
    for (std::size_t side = 0; side < 2; ++side) {
      const protocol::Block& block = samples.series[side].blocks.at(i);
      const std::int64_t replicate = samples.series[side].rounds[i].replicate;
      fmt::print("{} {} {} {} {:d} {}\n", replicate, rule.openings.at(replicate), side, block.end,
                 block.core_shared, fmt::join(block.times, " "));
    }
  }
}

struct RecordedReplicate {
  Nanoseconds opening = 0;
  Nanoseconds first_end = kUnlimited;
  Nanoseconds last_end = 0;
  std::array<std::vector<protocol::Block>, 2> sides;

  Nanoseconds turn_time() const {
    return (last_end - first_end) / ((2 * std::ssize(sides[0])) - 1);
  }
};

std::vector<RecordedReplicate> read_series() {
  std::vector<RecordedReplicate> replicates;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream fields(line);
    std::size_t index = 0;
    fields >> index;
    replicates.resize(index + 1);
    RecordedReplicate& replicate = replicates.back();
    std::size_t side = 0;
    protocol::Block block;
    fields >> replicate.opening >> side >> block.end >> block.core_shared;
    block.times.assign(std::istream_iterator<Nanoseconds>(fields), {});
    replicate.first_end = std::min(replicate.first_end, block.end);
    replicate.last_end = std::max(replicate.last_end, block.end);
    replicate.sides.at(side).push_back(std::move(block));
  }
  return replicates;
}

// Plays successive replicates from a random one on. The two processes of a replicate are alike, so
// chance decides which stands for which candidate. The clock moves as it did when they ran.
class Replay : public MadeUpDevice {
 public:
  Replay(std::span<const RecordedReplicate> series, double ratio, std::mt19937_64& random)
      : MadeUpDevice(std::vector(2, MadeUpEngine{.opening = 0})),
        series_(series),
        ratio_(ratio),
        random_(&random),
        next_(random()) {
    settings.seed = random();
  }

  LiveSession open(const Candidate& candidate) override {
    if (opened_++ % 2 == 0) {
      current_ = &series_[next_++ % series_.size()];
      swap_ = (*random_)() % 2;
      time += current_->opening;
    }
    return MadeUpDevice::open(candidate);
  }

 protected:
  protocol::Block run_block(MadeUpWorker& worker, const protocol::RunBlock& request) override {
    const std::vector<protocol::Block>& blocks = current_->sides.at(worker.index ^ swap_);
    if (request.stage != Mark::kTimed) return blocks.front();
    protocol::Block block = blocks.at(worker.runs++);
    for (Nanoseconds& each : block.times)
      each = std::llround(static_cast<double>(each) * (worker.index == 1 ? ratio_ : 1));
    time += current_->turn_time();
    return block;
  }

 private:
  std::span<const RecordedReplicate> series_;
  double ratio_;
  std::mt19937_64* random_;
  std::size_t next_;
  std::size_t opened_ = 0;
  std::size_t swap_ = 0;
  const RecordedReplicate* current_ = nullptr;
};

// A replicate that was slow to open would ask for more rounds than there are.
class WithinRecording : public UntilSettled {
 public:
  using UntilSettled::UntilSettled;

  bool ends_group(const Samples& samples, const Group& group) override {
    Group recorded = group;
    recorded.opening = opening;
    return group.rounds >= rounds || UntilSettled::ends_group(samples, recorded);
  }

  Nanoseconds opening = 0;
  std::int64_t rounds = 0;
};

void replay(int trials, double ratio) {
  const std::vector<RecordedReplicate> series = read_series();
  std::vector<double> openings;
  for (const RecordedReplicate& each : series)
    openings.push_back(static_cast<double>(each.opening));
  std::mt19937_64 random(0);
  std::array<int, 4> verdicts{};
  std::vector<double> seconds;
  for (int trial = 0; trial < trials; ++trial) {
    Replay device(series, ratio, random);
    // The recorded opening has the warm-up in it.
    WithinRecording rule({.warmup = 0}, {}, device.candidates);
    rule.opening = static_cast<Nanoseconds>(median_of(openings));
    rule.rounds = std::ssize(series.front().sides[0]);
    const Verdict verdict = device.sample(rule).comparisons().at(0).estimate.verdict();
    ++verdicts.at(static_cast<std::size_t>(verdict));
    seconds.push_back(to_seconds(static_cast<double>(device.time)));
  }
  for (std::size_t i = 0; i < verdicts.size(); ++i)
    fmt::print("{} {}\n", name_of(static_cast<Verdict>(i)), share_of(verdicts.at(i), trials));
  fmt::print("seconds {}\nreplicates {}\n", median_of(seconds), series.size());
}

}  // namespace
}  // namespace nnlap

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (words.size() == 4 && words[0] == "record") {
    nnlap::record(words[1], std::stoi(words[2]), std::stoi(words[3]) * nnlap::kSecond);
  } else if (words.size() == 3 && words[0] == "replay") {
    nnlap::replay(std::stoi(words[1]), std::stod(words[2]));
  } else {
    return 2;
  }
}
