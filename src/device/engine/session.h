#pragma once

#include <memory>

#include "core/plan/engine_facts.h"
#include "core/plan/kernel_profile.h"
#include "core/plan/plan.h"
#include "core/tensor/tensor.h"

// The interface that hides every engine, so that the device has one timed loop. `open_engine`
// (table.h) loads a library as an Engine, whose `load` or `load_cut` makes a Session of a segment.
// Call `prepare` once, then `set_input`, `run` and `output` as often as needed. Each engine
// implements both classes in a subfolder, and has an entry in manifest.json.
namespace nnlap {

class Decoder;
struct Model;

// The parts of an accelerator's latest run, to be repeated one at a time. Only a download is sure
// to have finished when it returns, and with it all that went before.
class Legs {
 public:
  Legs() = default;
  Legs(const Legs&) = delete;
  Legs& operator=(const Legs&) = delete;
  virtual ~Legs() = default;

  virtual void upload() = 0;
  virtual void compute() = 0;
  virtual void download() = 0;
};

// Something that runs: one model on one engine, or a plan over several. Inputs and outputs are
// numbered as in its segment or wiring. One thread at a time uses it, and none after an error.
class Session {
 public:
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  // Call once, before anything else.
  virtual void prepare(const InputShapes& shapes) = 0;

  // Copies the tensor in, where it stays until it is set again. A new shape makes the engine
  // re-plan during the next run, as it would in an application.
  virtual void set_input(std::size_t index, const TensorView& tensor) = 0;

  // Binding makes a port, whose spec must have a fixed shape, use the caller's memory from now on.
  // The memory must be as aligned and padded as an AlignedBuffer. False if the engine cannot bind.
  virtual bool bind_input(std::size_t /*index*/, std::span<std::byte> /*memory*/) { return false; }
  virtual bool bind_output(std::size_t /*index*/, std::span<std::byte> /*memory*/) { return false; }

  // Called before each run, and not timed. A generation takes its tokens out of the cache here.
  virtual void rewind() {}

  // Returns when the outputs are ready in ordinary memory, so on an accelerator a run uploads and
  // downloads too. This call is what gets timed, so once shapes have settled it does nothing but
  // call the engine.
  virtual void run() = 0;

  // An engine that ignores its thread count is held to that many CPUs during each run, at the cost
  // of a few system calls. While this is on, it keeps them between runs too, which then make none.
  // One thread turns it on, runs, and turns it off.
  virtual void keep_cpus(bool /*on*/) {}

  // Valid until the next call of set_input or run.
  virtual TensorView output(std::size_t index) = 0;

  // Call after a run: some engines settle only then.
  virtual EffectiveSettings settings() = 0;

  // For a segment with a profile folder. The profile covers the runs between these two calls, and
  // nothing may follow them.
  virtual void start_profile() = 0;
  virtual KernelProfile finish_profile() = 0;

  // While this is on, a plan reads the clock around each segment, and can tell of its latest run.
  virtual void time_segments(bool /*on*/) {}
  virtual std::span<const SegmentSpan> segment_spans() { return {}; }

  // Of the latest run, if that was a generation.
  virtual std::span<const StepSpan> steps() { return {}; }

  // By segment, null where a run has no parts. Call after a run; they are valid until the next.
  virtual std::vector<Legs*> legs() { return {nullptr}; }
};

// A loaded library, set up for one backend. It must outlive its sessions.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  virtual EngineIdentity identity() const = 0;

  // The variants that are available here, for an engine whose variants are not known beforehand.
  virtual std::vector<std::string> variants() const { return {}; }

  virtual std::unique_ptr<Session> load(const Segment& segment) = 0;

  // For a segment with a cut. By default the cut passes through a temporary file.
  virtual std::unique_ptr<Session> load_cut(const Segment& segment, const Model& model);

  // For a segment whose file is a language model. `model` is that file, and does not outlive the
  // call. By default the engine refuses.
  virtual std::unique_ptr<Decoder> load_decoder(const Segment& segment, const Model& model);
};

// Throws if the accelerator took no work, so that the CPU's time never stands under its name.
void require_work_taken(const Delegation& delegation);

}  // namespace nnlap
