#include "device/runner/streams.h"

#include <algorithm>

#include "device/executor/pipeline.h"

namespace nnlap {

ConcurrentStreams::ConcurrentStreams(std::span<Stream> streams, bool is_pipeline)
    : streams_(streams),
      is_pipeline_(is_pipeline),
      outcomes_(streams.size()),
      meeting_(std::ssize(streams)) {
  for (std::size_t index = 1; index < streams.size(); ++index) {
    threads_.emplace_back([this, index] {
      for (meeting_.arrive_and_wait(); !closing_; meeting_.arrive_and_wait()) {
        run_share(index);
        meeting_.arrive_and_wait();
      }
    });
  }
}

ConcurrentStreams::~ConcurrentStreams() {
  closing_ = true;
  meeting_.arrive_and_wait();
}

protocol::Block ConcurrentStreams::run_block(const protocol::RunBlock& request) {
  const std::int64_t count = std::ssize(streams_);
  share_ = request;
  share_.most_runs = (request.most_runs + count - 1) / count;
  share_.lead_in = true;  // The lead-in run covers the time that the other threads take to wake.
  unfinished_ = streams_.size();

  const Nanoseconds cpu_before = process_cpu_time();
  const Nanoseconds start = now();
  meeting_.arrive_and_wait();
  run_share(0);
  meeting_.arrive_and_wait();
  const auto cpu_time = static_cast<double>(process_cpu_time() - cpu_before);

  protocol::Block whole;
  whole.end = std::ranges::max_element(outcomes_, {}, &Outcome::finished)->finished;
  std::int64_t untimed_runs = 0;
  double overhang = 0;  // In runs.
  for (const Outcome& outcome : outcomes_) {
    if (outcome.failure) std::rethrow_exception(outcome.failure);
    whole.times.insert(whole.times.end(), outcome.block.times.begin(), outcome.block.times.end());
    whole.samples.insert(whole.samples.end(), outcome.block.samples.begin(),
                         outcome.block.samples.end());
    whole.reading += outcome.block.reading / count;
    if (outcome.last_end > whole.end) {
      overhang += std::min(1.0, static_cast<double>(outcome.last_end - whole.end) /
                                    static_cast<double>(outcome.last_end - outcome.last_start));
    }
    untimed_runs += outcome.untimed_runs;
  }
  const std::int64_t timed_runs = std::ssize(whole.times);
  whole.throughput = (static_cast<double>(timed_runs + untimed_runs) - overhang) /
                     to_seconds(static_cast<double>(whole.end - start - whole.reading));
  if (is_pipeline_) whole.throughput = rate_once_full();
  whole.cpu_time = static_cast<Nanoseconds>(cpu_time * static_cast<double>(timed_runs) /
                                            static_cast<double>(timed_runs + untimed_runs));
  return whole;
}

// Results may come in bursts, so they are counted over whole runs of one stream. The last to begin
// meets the full load throughout.
double ConcurrentStreams::rate_once_full() const {
  const Outcome& last = *std::ranges::max_element(outcomes_, {}, &Outcome::led_in);
  return static_cast<double>(last.results) /
         to_seconds(static_cast<double>(last.block.end - last.led_in));
}

void ConcurrentStreams::run_in_pipeline(Stream& stream, Outcome& outcome) const {
  auto& slot = dynamic_cast<PipelineSlot&>(*stream.session);
  slot.run();
  outcome.led_in = now();
  const std::uint64_t first = slot.number();
  protocol::RunBlock timed = share_;
  timed.lead_in = false;
  outcome.block = nnlap::run_block(stream, timed);
  outcome.results = slot.number() - first;
}

void ConcurrentStreams::run_share(std::size_t index) {
  Outcome& outcome = outcomes_[index] = {.untimed_runs = 1};
  const auto attempt = [&](const auto& body) {
    try {
      body();
    } catch (...) {
      outcome.failure = std::current_exception();
    }
  };
  attempt([&] {
    if (is_pipeline_) {
      run_in_pipeline(streams_[index], outcome);
    } else {
      outcome.block = nnlap::run_block(streams_[index], share_);
    }
  });
  outcome.finished = now();
  --unfinished_;
  for (; unfinished_ > 0 && !outcome.failure; ++outcome.untimed_runs) {
    outcome.last_start = now();
    attempt([&] { streams_[index].session->run(); });
    outcome.last_end = now();
  }
}

}  // namespace nnlap
