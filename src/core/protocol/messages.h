#pragma once

#include <numeric>
#include <string>
#include <variant>
#include <vector>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/plan/engine_facts.h"
#include "core/plan/kernel_profile.h"
#include "core/plan/plan.h"
#include "core/system/cpu_activity.h"
#include "core/system/device_info.h"
#include "core/system/memory_use.h"
#include "core/system/sensors.h"
#include "core/tensor/shared_tensor.h"
#include "core/trace/event.h"

// What `nnlap` and a runner say to each other. Every request gets one reply, its `Reply` type or a
// Failure, perhaps after a Log and a TraceChunk. This is not a stable format: the two programs
// must have one fingerprint.
namespace nnlap::protocol {

struct Done {};

struct Failure {
  Fault fault = Fault::kEngine;
  std::string message;
  std::string hint;
};

// What an engine printed.
struct Log {
  std::string text;
};

// To the supervisor.

struct Welcome {
  DeviceInfo device;
  std::vector<EngineFacts> engines;
  std::string scratch;  // In Hello's folder. It goes when the runner does.
};
struct Hello {
  using Reply = Welcome;
  std::string version;
  std::string cpus;         // As the user wrote it; empty for all.
  Nanoseconds timeout = 0;  // For a worker's reply to any one request.
  bool tracing = false;
  bool fixed_performance = false;
  std::string folder;  // Where files are staged, unless the runner is on nnlap's machine.
};

struct Turn {
  bool granted = false;
};

// For the sole use of the device, until the runner ends.
struct AskForTurn {
  using Reply = Turn;
};

struct Clock {
  Nanoseconds time = 0;
};
struct ReadClock {
  using Reply = Clock;
};

struct ClockSurvey {
  Nanoseconds resolution = 0;  // The least step seen.
  double cost = 0;             // Of a reading, in nanoseconds.
  bool went_back = false;
};
struct SurveyClock {
  using Reply = ClockSurvey;
};

struct Temperature {
  std::optional<double> celsius;
};
struct ReadTemperature {
  using Reply = Temperature;
};

struct SensorSurvey {
  std::vector<Thermometer> zones;
  android::ThermalReport service;
  std::map<int, double> megahertz;  // By CPU.
};
struct SurveySensors {
  using Reply = SensorSurvey;
};

struct StagedFile {
  std::string path;
  std::uint64_t size = 0;
};
struct Missing {
  std::vector<std::size_t> files;
};
struct FindMissing {
  using Reply = Missing;
  std::vector<StagedFile> files;
};

// Gives a file that has arrived as `draft` its name.
struct AdoptFile {
  using Reply = Done;
  std::string draft;
  StagedFile file;
};

// As AdoptFile, for a file whose bytes follow this message's frame.
struct PutFile {
  using Reply = Done;
  std::string draft;
  StagedFile file;
};

// The file's bytes follow this message's frame.
struct FileFollows {
  std::uint64_t size = 0;
};
struct GetFile {
  using Reply = FileFollows;
  std::string path;
};

struct Printed {
  bool to_stderr = false;
  std::string text;
};
struct Exited {
  int code = 0;
  int signal = 0;
  std::string folder;
};

// Runs a program in a new folder. Any number of Printed come before the reply.
struct Execute {
  using Reply = Exited;
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::map<std::string, std::string> links;  // From names in that folder to staged files.
};

struct EndWorker {
  using Reply = Done;
  std::uint32_t worker = 0;
};

// To a worker, which is started by the first request addressed to it. Only the one that was last
// addressed runs: the others are paused, since idle engines' threads spin.

struct Identified {
  EngineIdentity engine;
  std::vector<std::string> variants;
};
struct Identify {
  using Reply = Identified;
  BackendSpec backend;
  bool list_variants = false;
};

struct CpusTried {
  CpuSet visited;  // Where the thread found itself.
  MemoryUse memory;
};

// Pins the worker to `cpus` as a session's would be, and keeps it busy for a moment.
struct TryCpus {
  using Reply = CpusTried;
  CpuSet cpus;
};

struct Phase {
  Nanoseconds time = 0;
  Nanoseconds cpu_time = 0;
  MemoryUse memory;  // At its end.
};
struct Opened {
  std::vector<EngineIdentity> engines;  // By segment.
  MemoryUse runner_memory;              // Before any engine is loaded.
  Phase engine_load;
  Phase load;
  Phase prepare;
};
struct Open {
  using Reply = Opened;
  Plan plan;
  InputShapes shapes;
  int streams = 1;  // Sessions of the plan, which warm up and are timed side by side.
  std::optional<GenerationPlan> generation;  // For one stream of one segment.
};

// A tensor for each input.
using Sample = std::vector<TensorLocation>;

using Layout = std::pair<ElementType, Shape>;

// Where one tensor of one sample is. It stands in a file as these bytes.
struct CatalogEntry {
  std::uint32_t file = 0;
  std::uint32_t layout = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  bool operator==(const CatalogEntry&) const = default;
};

// The samples' entries stand in the first file, sample after sample, and not in a message, whose
// decoding would raise the worker's peak by a kilobyte for each.
struct SampleCatalog {
  std::vector<std::string> files;
  std::vector<Layout> layouts;
  std::uint64_t offset = 0;  // Of the entries.
  std::uint64_t samples = 0;
  std::vector<std::uint64_t> room;  // By input: enough bytes for the largest.
  std::uint64_t window = 1;         // How many samples a session keeps in memory.

  std::uint64_t window_bytes() const { return window * std::reduce(room.begin(), room.end()); }
};

// Runs take the samples in turn, unless their block has a Draw. With feeds, every `steps` runs make
// a sequence, which starts from the first sample whole and then takes the fed inputs from the run
// before.
struct SetInputs {
  using Reply = Phase;
  SampleCatalog catalog;
  std::vector<Feed> feeds;
  std::int64_t steps = 0;
};

struct Block {
  std::vector<Nanoseconds> times;
  Nanoseconds cpu_time = 0;  // Of all the runs, on all threads.
  bool core_shared = false;  // As probed just before and just after.
  bool throttled = false;    // Slowed, or short of cores, just before or just after.
  double throughput = 0;     // Runs a second of wall time, on all streams.
  Nanoseconds end = 0;
  std::vector<Nanoseconds> lateness;  // At a set rate, the part of each time before its run began.
  std::vector<Nanoseconds> starts;    // Of profiled runs.
  SensorReading sensors;
  int cpu = 0;                         // Where the calling thread was at the end.
  std::vector<SegmentSpan> segments;   // Run after run, each from the start of its run.
  std::vector<std::uint32_t> samples;  // Each run's, or its step in a sequence; unless all are one.
  Nanoseconds reading = 0;  // Spent between runs on samples or a history; not in `throughput`.
  // Of generations, step after step and run after run: the engine's time, and that of choosing.
  std::vector<Nanoseconds> steps;
  std::vector<Nanoseconds> sampling;
};

// A place in an endless order of the samples, which holds each once before it repeats. Workers
// that are given the same Draw take the same samples. The turn of other blocks stays where it was.
struct Draw {
  std::optional<std::uint64_t> seed;  // Shuffles the order given.
  std::uint64_t position = 0;
};

// With neither a period nor a delay, runs follow each other at once.
struct Pace {
  Nanoseconds period = 0;  // Between the times at which runs are due.
  Nanoseconds delay = 0;   // From the end of one to the start of the next.
};

// Runs `most_runs` times, or until `duration` has passed and a sequence is complete.
struct RunBlock {
  using Reply = Block;
  std::int64_t most_runs = 1;
  Nanoseconds duration = 0;
  bool restart = false;  // From the first sample.
  bool probe_core = false;
  bool lead_in = false;  // Repeat the last run first, untimed.
  bool read_sensors = false;
  Mark stage = Mark::kCheck;
  Pace pace;
  std::optional<int> start_on_cpu;  // The thread moves there first, but is not held there.
  bool time_segments = false;
  std::optional<Draw> draw;  // Not heeded with feeds.
};

// Asks what the engine's profiler saw of the blocks at Mark::kProfile, which must have been the
// session's last. This request ends the session.
struct FinishProfile {
  using Reply = KernelProfile;
};

struct AcceleratorSurvey {
  std::vector<std::optional<LegTimes>> legs;  // By segment.
  std::optional<std::int64_t> memory_kb;
};

// The survey makes runs of its own and loads libraries, so ask for it only after time and memory
// have been measured.
struct SurveyAccelerators {
  using Reply = AcceleratorSurvey;
  Nanoseconds duration = 0;
};

struct Outputs {
  std::vector<TensorLocation> tensors;  // To be mapped before the next request.
};
struct FetchOutputs {
  using Reply = Outputs;
};

// Runs the worker's first session once, untimed, on inputs that are not among its samples. The
// next block goes on with the sample, or the step of a sequence, that was due. A model that keeps
// state does see the run.
struct RunOnce {
  using Reply = Outputs;
  Sample inputs;
};

// The next three are for a worker that generates, and are not timed as runs.

// Forces tokens on the decoder, as GenerationSession::score describes. The one output has the rows.
struct Score {
  using Reply = Outputs;
  std::int64_t kept = 0;
  std::vector<TokenId> tokens;
  std::int64_t at_once = 1;
};

struct Tokenized {
  std::vector<TokenId> tokens;
  Nanoseconds time = 0;
};
struct Tokenize {
  using Reply = Tokenized;
  std::string text;
};

struct Detokenized {
  std::string text;  // It may begin or end within a character.
};
struct Detokenize {
  using Reply = Detokenized;
  std::vector<TokenId> tokens;
};

struct Bandwidth {
  double bytes_per_second = 0;
};

// Of main memory, for reading. The worker is pinned as a session's on this backend would be.
struct MeasureBandwidth {
  using Reply = Bandwidth;
  BackendSpec backend;
  std::uint64_t bytes = 0;
};

struct PeakRate {
  double flops_per_second = 0;
};

// Of f32 multiply-adds. The worker is pinned likewise.
struct MeasurePeakRate {
  using Reply = PeakRate;
  BackendSpec backend;
};

// Prints `text`, and returns it as one u8 tensor, by the roads that an engine's log and outputs
// take.
struct Echo {
  using Reply = Outputs;
  std::string text;
};

struct State {
  MemoryUse memory;
  CpuActivity activity;
  EffectiveSettings settings;
};
struct FetchState {
  using Reply = State;
};

using Message =
    std::variant<Done, Failure, Log, Hello, Welcome, EndWorker, Identify, Identified, Open, Opened,
                 SetInputs, Phase, TraceChunk, FinishProfile, KernelProfile, RunBlock, Block,
                 FetchOutputs, Outputs, FetchState, State, ReadClock, Clock, ReadTemperature,
                 Temperature, FindMissing, Missing, AdoptFile, PutFile, GetFile, FileFollows,
                 Execute, Printed, Exited, SurveyAccelerators, AcceleratorSurvey, AskForTurn, Turn,
                 RunOnce, SurveySensors, SensorSurvey, TryCpus, CpusTried, Echo, SurveyClock,
                 ClockSurvey, Score, Tokenize, Tokenized, Detokenize, Detokenized, MeasureBandwidth,
                 Bandwidth, MeasurePeakRate, PeakRate>;

// The version, and a hash of this protocol's source.
std::string fingerprint();

std::vector<std::uint8_t> encode(const Message& message);
Message decode(std::span<const std::uint8_t> payload);

// The Failure for the exception that is being handled.
Failure current_failure();

}  // namespace nnlap::protocol
