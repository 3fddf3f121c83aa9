#include "device/runner/loop.h"

#include <utility>

#include "core/system/core_probe.h"

namespace nnlap {
namespace {

void record_segments(Stream& stream, Nanoseconds run_start, bool keep, protocol::Block& block) {
  std::uint32_t segment = 0;
  for (const auto& [ready, start, end, lane] : stream.session->segment_spans()) {
    const auto track = static_cast<std::uint32_t>(lane);
    stream.trace->record({Mark::kTransfer, stream.index, ready, start - ready, track, segment});
    stream.trace->record({Mark::kSegment, stream.index, start, end - start, track, segment++});
    if (keep)
      block.segments.push_back({ready - run_start, start - run_start, end - run_start, lane});
  }
}

void record_steps(Stream& stream, protocol::Block& block) {
  Mark mark = Mark::kPrefill;
  for (const auto& [start, scored, chosen] : stream.session->steps()) {
    stream.trace->record({std::exchange(mark, Mark::kDecode), stream.index, start, scored - start});
    block.steps.push_back(scored - start);
    block.sampling.push_back(chosen - scored);
  }
}

// A paced block lets go between runs, since a device may pause a core that it finds idle.
class KeptCpus {
 public:
  explicit KeptCpus(const Stream& stream) : session_(stream.session) {
    session_->keep_cpus(!stream.pacer.is_on());
  }
  KeptCpus(const KeptCpus&) = delete;
  KeptCpus& operator=(const KeptCpus&) = delete;
  ~KeptCpus() { session_->keep_cpus(false); }

 private:
  Session* session_;
};

void lead_in(Stream& stream) {
  stream.session->rewind();
  if (stream.pacer.is_on()) stream.pacer.wait();
  const Nanoseconds start = now();
  stream.session->run();
  const Nanoseconds end = now();
  stream.pacer.run_ended(end);
  stream.trace->record({Mark::kLeadIn, stream.index, start, end - start});
}

}  // namespace

protocol::Block run_block(Stream& stream, const protocol::RunBlock& request) {
  Session& session = *stream.session;
  Pacer& pacer = stream.pacer;
  protocol::Block block;
  block.times.reserve(request.most_runs);
  stream.inputs.begin_block(request);
  const bool names_samples = stream.inputs.has_several_steps();
  if (names_samples) block.samples.reserve(request.most_runs);
  block.core_shared = request.probe_core && is_core_shared();
  const bool times_segments = request.time_segments || stream.trace->is_on();
  session.time_segments(times_segments);
  pacer.begin_block(request.pace);
  const KeptCpus kept(stream);
  if (request.lead_in) lead_in(stream);

  const bool paced = pacer.is_on();
  const bool generates = !session.steps().empty();
  const Nanoseconds slept_before = pacer.slept();
  const Nanoseconds read_before = stream.inputs.time_reading();
  const Nanoseconds cpu_before = process_cpu_time();
  const Nanoseconds block_start = now();
  Nanoseconds running = 0;
  do {
    const std::size_t sample = stream.inputs.advance();
    if (generates) block.reading += time_of([&] { session.rewind(); });
    const Nanoseconds due = paced ? pacer.wait() : 0;
    const Nanoseconds start = now();
    session.run();
    block.end = now();

    const Nanoseconds time = block.end - start;
    running += time;
    block.times.push_back(time);
    if (names_samples) block.samples.push_back(static_cast<std::uint32_t>(sample));
    stream.trace->record({Mark::kRun, stream.index, start, time});
    if (times_segments) record_segments(stream, start, request.time_segments, block);
    if (generates) record_steps(stream, block);
    if (paced) pacer.run_ended(block.end);
    if (request.pace.period > 0) {
      block.lateness.push_back(start - due);
      block.times.back() += start - due;
    }
    if (request.stage == Mark::kProfile) block.starts.push_back(start);
  } while (std::ssize(block.times) < request.most_runs &&
           (block.end - block_start < request.duration || stream.inputs.within_sequence()));

  // Reading the CPU clock is a system call, so it is read once a block. The time between runs is
  // this thread's own work or its sleep, and the work is taken off.
  const Nanoseconds elapsed = block.end - block_start;
  const Nanoseconds own_work = elapsed - running - (pacer.slept() - slept_before);
  block.cpu_time = std::max<Nanoseconds>(0, process_cpu_time() - cpu_before - own_work);
  block.reading += stream.inputs.time_reading() - read_before;
  block.throughput = static_cast<double>(block.times.size()) /
                     to_seconds(static_cast<double>(paced ? elapsed : elapsed - block.reading));
  block.core_shared |= request.probe_core && is_core_shared();
  return block;
}

void run_once(Stream& stream, const protocol::RunOnce& request) {
  stream.inputs.displace(request.inputs);
  const Nanoseconds start = now();
  stream.session->run();
  stream.trace->record({Mark::kRun, stream.index, start, now() - start});
}

}  // namespace nnlap
