#include "runner/streams.h"

namespace nnlap {

ConcurrentStreams::ConcurrentStreams(std::span<Stream> streams)
    : streams_(streams), outcomes_(streams.size()), meeting_(std::ssize(streams)) {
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
  share_.lead_in = true;  // It covers the time that the other threads take to wake.
  unfinished_ = streams_.size();

  const Nanoseconds cpu_before = process_cpu_time();
  meeting_.arrive_and_wait();
  run_share(0);
  meeting_.arrive_and_wait();
  const auto cpu_time = static_cast<double>(process_cpu_time() - cpu_before);

  protocol::Block whole;
  std::int64_t untimed_runs = 0;
  for (const Outcome& outcome : outcomes_) {
    if (outcome.failure) std::rethrow_exception(outcome.failure);
    whole.times.insert(whole.times.end(), outcome.block.times.begin(), outcome.block.times.end());
    whole.throughput += outcome.block.throughput;
    whole.end = std::max(whole.end, outcome.block.end);
    untimed_runs += outcome.untimed_runs;
  }
  const std::int64_t timed_runs = std::ssize(whole.times);
  whole.cpu_time = static_cast<Nanoseconds>(cpu_time * static_cast<double>(timed_runs) /
                                            static_cast<double>(timed_runs + untimed_runs));
  return whole;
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
  attempt([&] { outcome.block = nnlap::run_block(streams_[index], share_); });
  --unfinished_;
  for (; unfinished_ > 0 && !outcome.failure; ++outcome.untimed_runs) {
    attempt([&] { streams_[index].session->run(); });
  }
}

}  // namespace nnlap
