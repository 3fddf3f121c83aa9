#pragma once

#include <deque>
#include <memory>

#include "core/base/interrupt.h"
#include "host/measure/sampler.h"

namespace nnlap {

// What a made-up run may depend on.
struct Moment {
  Nanoseconds time = 0;
  std::int64_t run = 0;  // In its worker.
  int cpu = 0;
};

struct MadeUpEngine {
  std::function<Nanoseconds(const Moment&)> run_time;  // May throw an Error.
  std::int64_t memory_kb = 100;
  Nanoseconds opening = 10 * kMillisecond;
};

inline MadeUpEngine taking(Nanoseconds time) {
  return {[time](const Moment&) { return time; }};
}

// A testbed and a clock in one: time passes only as its workers open and run.
class MadeUpDevice : public Testbed, public Clock {
 public:
  explicit MadeUpDevice(std::vector<MadeUpEngine> all) : engines(std::move(all)) {
    for (std::size_t i = 0; i < engines.size(); ++i)
      candidates.push_back({.label = std::to_string(i), .memory_kb = engines[i].memory_kb});
  }

  Samples sample(StopRule& rule, const Inspection& inspect = {}) {
    return Sampler(*this, *this, silent_observer(), settings).sample(candidates, rule, inspect);
  }

  Nanoseconds now() override { return time; }
  void sleep(Nanoseconds duration) override { time += duration; }
  const DeviceInfo& device() const override { return info; }
  std::optional<double> read_celsius() override { return celsius(time); }
  Nanoseconds host_cpu_time() override { return 0; }

  LiveSession open(const Candidate& candidate) override {
    const std::size_t index = std::stoul(candidate.label);
    time += engines[index].opening;
    auto worker = std::make_shared<MadeUpWorker>(index);
    workers_.push_back(worker);
    std::erase_if(workers_, [](const auto& each) { return each.expired(); });
    std::int64_t held = 0;
    for (const auto& each : workers_) held += engines[each.lock()->index].memory_kb;
    most_held_kb = std::max(most_held_kb, held);
    return {[this, worker](const protocol::Message& request) { return answer(*worker, request); },
            {},
            {}};
  }

  std::vector<MadeUpEngine> engines;
  std::vector<Candidate> candidates;
  SamplerSettings settings;
  DeviceInfo info{.cpus = {0, 1}, .clusters = {{{0, 1}}}, .cores_can_be_shared = true};
  std::function<bool(const Moment&)> is_shared = [](const Moment&) { return false; };
  std::function<bool(const Moment&)> is_throttled = [](const Moment&) { return false; };
  std::function<double(Nanoseconds)> celsius;
  Nanoseconds time = 0;
  Nanoseconds interrupt_at = kUnlimited;
  std::int64_t most_held_kb = 0;
  std::vector<std::pair<std::size_t, protocol::RunBlock>> turns;  // Who ran, and what was asked.

 protected:
  struct MadeUpWorker {
    std::size_t index = 0;
    std::int64_t runs = 0;
    int cpu = 0;
  };

  virtual protocol::Block run_block(MadeUpWorker& worker, const protocol::RunBlock& request) {
    if (time >= interrupt_at) throw Interrupted();
    if (request.stage == Mark::kTimed) turns.emplace_back(worker.index, request);
    worker.cpu = request.start_on_cpu.value_or(worker.cpu);
    const auto run = [&] {
      const Nanoseconds took = engines[worker.index].run_time({time, worker.runs++, worker.cpu});
      time += took;
      return took;
    };
    const Moment before{time, worker.runs, worker.cpu};
    protocol::Block block{.core_shared = request.probe_core && is_shared(before),
                          .throttled = is_throttled(before),
                          .cpu = worker.cpu};
    if (request.lead_in) run();
    const Nanoseconds start = time;
    const std::size_t samples = candidates[worker.index].order.samples;
    do {
      if (samples > 1)
        block.samples.push_back(
            (request.draw.value_or(protocol::Draw{}).position + block.times.size()) % samples);
      block.times.push_back(run());
    } while (std::ssize(block.times) < request.most_runs && time - start < request.duration);
    block.end = time;
    block.throughput = share_of(std::ssize(block.times) * kSecond, time - start);
    return block;
  }

 private:
  protocol::Message answer(MadeUpWorker& worker, const protocol::Message& request) {
    if (const auto* block = std::get_if<protocol::RunBlock>(&request))
      return run_block(worker, *block);
    if (std::holds_alternative<protocol::Open>(request)) return protocol::Opened{};
    if (std::holds_alternative<protocol::SetInputs>(request)) return protocol::Phase{};
    return protocol::State{.memory = {.peak_rss_kb = engines[worker.index].memory_kb}};
  }

  std::vector<std::weak_ptr<MadeUpWorker>> workers_;
};

}  // namespace nnlap
