#include "device/runner/worker.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "core/base/file.h"
#include "core/model/read.h"
#include "core/protocol/frame.h"
#include "core/system/bandwidth.h"
#include "core/system/cpu_set.h"
#include "core/system/peak_rate.h"
#include "device/engine/table.h"
#include "device/executor/generation_session.h"
#include "device/executor/plan_engines.h"
#include "device/runner/cpu_hold.h"
#include "device/runner/full_disk.h"
#include "device/runner/legs.h"
#include "device/runner/streams.h"
#include "device/runner/trials.h"

namespace nnlap {
namespace {

using namespace protocol;  // NOLINT(google-build-using-namespace)

CpuSet share_of(const CpuSet& cpus, int stream, int streams) {
  const std::ptrdiff_t each = std::ssize(cpus) / streams;
  return {cpus.begin() + (stream * each), cpus.begin() + ((stream + 1) * each)};
}

class Worker {
 public:
  Worker(TraceBuffer& trace, const WorkerSetup& setup)
      : trace_(&trace),
        throttling_(setup.throttling),
        cpus_(setup.cpus),
        is_pinned_(setup.is_pinned) {}

  Message answer(const Frame& frame) {
    const auto handle_any = [this](const auto& request) -> Message {
      if constexpr (requires { this->handle(request); }) {
        return this->handle(request);
      } else {
        throw engine_error("a worker was sent a message that is not for it");
      }
    };
    try {
      return std::visit(handle_any, decode(frame.payload));
    } catch (const std::exception&) {
      return current_failure();
    }
  }

 private:
  static Identified handle(const Identify& request) {
    const auto engine = open_engine(request.backend);
    return {engine->identity(),
            request.list_variants ? engine->variants() : std::vector<std::string>()};
  }

  static CpusTried handle(const TryCpus& request) { return try_cpus(request.cpus); }

  Outputs handle(const Echo& request) {
    return echo(request.text, outputs_.emplace("nnlap-outputs"));
  }

  void pin_as_for(const BackendSpec& backend) const {
    if (!backend.cpus.empty() || is_pinned_)
      pin_to(backend.cpus.empty() ? cpus_ : select_cpus(backend.cpus, clusters_of(cpus_)));
  }

  Bandwidth handle(const MeasureBandwidth& request) const {
    pin_as_for(request.backend);
    return {measure_read_bandwidth(request.backend.thread_count(), request.bytes)};
  }

  PeakRate handle(const MeasurePeakRate& request) const {
    pin_as_for(request.backend);
    return {measure_peak_rate(request.backend.thread_count())};
  }

  Opened handle(const Open& request) {
    const std::string& cpus = request.plan.segments.front().backend.cpus;
    if (!cpus.empty() && std::ranges::all_of(request.plan.segments, [&](const Segment& segment) {
          return segment.backend.cpus == cpus;
        })) {
      cpus_ = select_cpus(cpus, clusters_of(cpus_));
      is_pinned_ = true;
    }
    if (is_pinned_) pin_to(cpus_);
    hold_ = CpuHold(cpus_, request.plan, request.streams);
    for (const Segment& segment : request.plan.segments) {
      if (segment.profile_folder.empty()) continue;
      profile_folder_ = segment.profile_folder;
      create_directories(profile_folder_);
    }
    Opened opened{.runner_memory = read_memory_use()};
    opened.engine_load = measure_phase(
        Mark::kEngineLoad, [&] { engines_ = std::make_unique<PlanEngines>(request.plan); });

    opened.load = request.generation ? load_decoder(request) : load_sessions(request.streams);
    opened.prepare = measure_phase(Mark::kPrepare, [&] {
      for (const auto& session : sessions_) session->prepare(request.shapes);
    });
    // Only now, since asking for an adapter's name starts its driver.
    opened.engines = engines_->identities();
    output_count_ = request.generation ? 1 : request.plan.wiring.outputs.size();
    return opened;
  }

  Phase load_sessions(int streams) {
    return measure_phase(Mark::kLoad, [&] {
      if (engines_->is_pipeline()) {
        std::ranges::move(engines_->load_pipeline(cpus_, streams), std::back_inserter(sessions_));
        return;
      }
      for (int i = 0; i < streams; ++i)
        sessions_.push_back(engines_->load(share_of(cpus_, i, streams)));
    });
  }

  Phase load_decoder(const Open& request) {
    // nnlap's own reading of the file is no part of the engine's time.
    const Model model = read_model(request.plan.segments.front().path);
    return measure_phase(Mark::kLoad, [&] {
      auto session =
          std::make_unique<GenerationSession>(engines_->load_decoder(model), *request.generation);
      generation_ = session.get();
      sessions_.push_back(std::move(session));
    });
  }

  Phase handle(const SetInputs& request) {
    const Phase phase = measure_phase(Mark::kInputs, [&] {
      for (const auto& session : sessions_) {
        streams_.push_back({session.get(),
                            {*session, request},
                            trace_,
                            static_cast<std::uint16_t>(streams_.size())});
      }
    });
    if (streams_.size() > 1) concurrent_.emplace(streams_, engines_->is_pipeline());
    return phase;
  }

  Block handle(const RunBlock& request) {
    const bool profiling = request.stage == Mark::kProfile;
    if (profiling && profiled_runs_.empty()) sessions_.front()->start_profile();
    const bool timed = is_measured(request.stage);
    const bool was_held_back = timed && throttling_.is_held_back(cpus_);
    const std::int64_t events = timed ? throttling_.count_events(cpus_) : 0;
    Block block = run_in_place(request);
    for (std::size_t i = 0; i < block.starts.size(); ++i)
      profiled_runs_.push_back({block.starts[i], block.times[i]});
    block.cpu = sched_getcpu();
    block.throttled |= was_held_back || (request.stage == Mark::kFirstRun && start_was_held_back_);
    block.throttled |=
        timed && (throttling_.is_held_back(cpus_) || throttling_.count_events(cpus_) > events);
    if (request.read_sensors) block.sensors = read_sensors();
    record_counters();
    return block;
  }

  // Timed runs that left their CPUs are made again. A profiler cannot forget its runs, and waking
  // a core would spoil the idleness that paced runs are meant to meet, so for those it is an error.
  Block run_in_place(RunBlock request) {
    constexpr int kMostTries = 3;
    const bool timed = request.stage == Mark::kTimed;
    const bool paced = timed && (request.pace.period > 0 || request.pace.delay > 0);
    for (int tries = timed && !paced ? kMostTries : 1; tries > 0; --tries) {
      if (hold_.renew() && paced && was_paced_) break;
      was_paced_ = paced;
      Block block = run_streams(request);
      const CpuHold::Outcome outcome = hold_.look_back();
      block.throttled = outcome != CpuHold::Outcome::kHeld && is_measured(request.stage);
      if (outcome != CpuHold::Outcome::kLost || (!timed && request.stage != Mark::kProfile))
        return block;
      request.restart |= streams_.front().inputs.within_sequence();
    }
    throw engine_error("the device paused some of CPUs {} during the runs", format_cpus(cpus_))
        .with_hint(paced ? "at this pace it finds them idle: choose other CPUs, or none"
                         : "let it cool, or choose other CPUs");
  }

  Block run_streams(const RunBlock& request) {
    if (request.start_on_cpu && std::ranges::binary_search(cpus_, *request.start_on_cpu))
      move_to({*request.start_on_cpu});
    const StageScope scope(*trace_, request.stage);
    const bool all_streams =
        concurrent_ && (request.stage == Mark::kWarmup || request.stage == Mark::kTimed);
    return all_streams ? concurrent_->run_block(request) : run_block(streams_.front(), request);
  }

  KernelProfile handle(const FinishProfile& /*request*/) {
    try {
      return finish_profile();
    } catch (const std::exception&) {
      throw blame_full_disk(current_error(), profile_folder_);
    }
  }

  KernelProfile finish_profile() {
    KernelProfile profile = sessions_.front()->finish_profile();
    if (profile.source == KernelProfile::Source::kOwnProgram) return profile;
    if (profile.source == KernelProfile::Source::kMeans) {
      Nanoseconds total = 0;
      for (const ProfiledRun& run : profiled_runs_) total += run.duration;
      profiled_runs_ = {{profiled_runs_.front().start, total / std::ssize(profiled_runs_)}};
    }
    if (profile.runs.size() != profiled_runs_.size()) {
      throw engine_error("the engine's profiler kept {} of {} runs", profile.runs.size(),
                         profiled_runs_.size())
          .with_hint("profile fewer, with --runs");
    }
    for (std::size_t i = 0; i < profile.runs.size(); ++i) {
      profile.runs[i].start = profiled_runs_[i].start;
      if (profile.source != KernelProfile::Source::kOwnPass)
        profile.runs[i].duration = profiled_runs_[i].duration;
    }
    return profile;
  }

  AcceleratorSurvey handle(const SurveyAccelerators& request) {
    return survey_accelerators(*sessions_.front(), request);
  }

  Outputs handle(const FetchOutputs& /*request*/) {
    MemoryFile& file = outputs_.emplace("nnlap-outputs");
    Outputs outputs;
    for (std::size_t i = 0; i < output_count_; ++i) {
      outputs.tensors.push_back(share_tensor(sessions_.front()->output(i), file));
    }
    return outputs;
  }

  Outputs handle(const RunOnce& request) {
    {
      const StageScope scope(*trace_, Mark::kCheck);
      run_once(streams_.front(), request);
    }
    return handle(FetchOutputs{});
  }

  GenerationSession& generation() const {
    if (generation_ == nullptr) throw engine_error("this worker has no language model");
    return *generation_;
  }

  Outputs handle(const Score& request) {
    const StageScope scope(*trace_, Mark::kCheck);
    const Tensor rows = generation().score(request.kept, request.tokens, request.at_once);
    return {{share_tensor(rows.view(), outputs_.emplace("nnlap-outputs"))}};
  }

  Tokenized handle(const Tokenize& request) const {
    Tokenized reply;
    reply.time = time_of([&] { reply.tokens = generation().decoder().tokenize(request.text); });
    return reply;
  }

  Detokenized handle(const Detokenize& request) const {
    return {generation().decoder().detokenize(request.tokens)};
  }

  State handle(const FetchState& /*request*/) {
    return {read_memory_use(), read_cpu_activity(cpus_), sessions_.front()->settings()};
  }

  template <typename Body>
  Phase measure_phase(Mark stage, const Body& body) {
    Phase phase;
    hold_.renew();
    {
      const StageScope scope(*trace_, stage);
      const Nanoseconds cpu_before = process_cpu_time();
      phase.time = time_of(body);
      phase.cpu_time = process_cpu_time() - cpu_before;
    }
    start_was_held_back_ |= hold_.look_back() != CpuHold::Outcome::kHeld;
    phase.memory = read_memory_use();
    record_counters();
    return phase;
  }

  void record_counters() {
    if (!trace_->is_on()) return;
    const MemoryUse memory = glance_at_memory_use();
    const SensorReading sensors = read_sensors();
    const Nanoseconds time = now();
    const auto record = [&](Mark mark, std::optional<double> value) {
      if (value) trace_->record({mark, 0, time, std::llround(*value * 1000)});
    };
    record(Mark::kRss, memory.rss_kb);
    record(Mark::kPeakRss, memory.peak_rss_kb);
    record(Mark::kMinorFaults, memory.minor_faults);
    record(Mark::kFrequency, sensors.megahertz);
    record(Mark::kTemperature, sensors.celsius);
  }

  TraceBuffer* trace_;
  ThrottleWatch throttling_;
  CpuSet cpus_;
  bool is_pinned_;
  CpuHold hold_;
  bool start_was_held_back_ = false;
  bool was_paced_ = false;  // In the last block.
  std::unique_ptr<PlanEngines> engines_;
  std::vector<std::unique_ptr<Session>> sessions_;
  GenerationSession* generation_ = nullptr;  // The one session, if it generates.
  std::vector<Stream> streams_;
  std::optional<ConcurrentStreams> concurrent_;
  std::vector<ProfiledRun> profiled_runs_;
  std::filesystem::path profile_folder_;  // Of any one segment; all are on one disk.
  std::optional<MemoryFile> outputs_;
  std::size_t output_count_ = 0;
};

}  // namespace

void serve_as_worker(int descriptor, TraceBuffer& trace, const WorkerSetup& setup) {
  Worker worker(trace, setup);
  while (const auto frame = read_frame(descriptor)) {
    const Message reply = worker.answer(*frame);
    std::fflush(nullptr);  // What the engine printed reaches the log before the reply.
    if (!write_frame(descriptor, {frame->worker, encode(reply)})) return;
  }
}

}  // namespace nnlap
