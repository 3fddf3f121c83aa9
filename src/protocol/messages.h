#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/clock.h"
#include "base/error.h"
#include "plan/engine_facts.h"
#include "plan/plan.h"
#include "system/cpu_activity.h"
#include "system/device_info.h"
#include "system/memory_use.h"
#include "tensor/shared_tensor.h"

// What `nnlap` and a runner say to each other. Every request gets one reply, its `Reply` type or a
// Failure, perhaps after some Log messages. The two programs come from one build, so this is not a
// stable format.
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
};
struct Hello {
  using Reply = Welcome;
  std::string version;
  std::string cpus;         // As the user wrote it; empty for all.
  Nanoseconds timeout = 0;  // For a worker's reply to any one request.
};

struct EndWorker {
  using Reply = Done;
  std::uint32_t worker = 0;
};

// To a worker, which is started by the first request addressed to it.

struct Identified {
  EngineIdentity engine;
};
struct Identify {
  using Reply = Identified;
  BackendSpec backend;
};

struct Phase {
  Nanoseconds time = 0;
  MemoryUse memory;  // At its end.
};
struct Opened {
  EngineIdentity engine;
  MemoryUse runner_memory;  // Before any engine is loaded.
  Phase engine_load;
  Phase load;
  Phase prepare;
};
struct Open {
  using Reply = Opened;
  Plan plan;
  InputShapes shapes;
};

// A tensor for each input.
using Sample = std::vector<TensorLocation>;

struct InputsTaken {
  Nanoseconds time = 0;
};
// Runs take the samples in turn. With feeds, every `steps` runs make a sequence, which starts from
// the first sample whole and then takes the fed inputs from the run before.
struct SetInputs {
  using Reply = InputsTaken;
  std::vector<Sample> samples;
  std::vector<Feed> feeds;
  std::int64_t steps = 0;
};

struct Block {
  std::vector<Nanoseconds> times;
  Nanoseconds cpu_time = 0;  // Of all the runs, on all threads.
  bool core_shared = false;  // As probed just before and just after.
};
// Runs `most_runs` times, or until `duration` has passed and a sequence is complete.
struct RunBlock {
  using Reply = Block;
  std::int64_t most_runs = 1;
  Nanoseconds duration = 0;
  bool restart = false;  // From the first sample.
  bool probe_core = false;
  bool lead_in = false;  // Repeat the last run first, untimed.
};

struct Outputs {
  std::vector<TensorLocation> tensors;  // To be mapped before the next request.
};
struct FetchOutputs {
  using Reply = Outputs;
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
                 SetInputs, InputsTaken, RunBlock, Block, FetchOutputs, Outputs, FetchState, State>;

std::vector<std::uint8_t> encode(const Message& message);
Message decode(std::span<const std::uint8_t> payload);

// The Failure for the exception that is being handled.
Failure current_failure();

}  // namespace nnlap::protocol
