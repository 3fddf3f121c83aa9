#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "core/plan/engine_facts.h"
#include "core/plan/plan.h"
#include "device/engine/ort/api.h"
#include "device/engine/ort/operator_libraries.h"
#include "device/engine/ort/providers.h"

namespace nnlap::ort {

// What an engine lends to its sessions and decoders.
struct Runtime {
  const Api* api;
  Environment* environment;
  const Provider* provider;  // Null for the CPU's.
  const OperatorLibraries* operators;

  // Hold the lock to make, run or end a session.
  std::unique_lock<std::mutex> take_turn() const;
};

// A segment's InferenceSession, with its backend's options.
class LoadedModel {
 public:
  // From `bytes` if there are any, and otherwise from the segment's path.
  LoadedModel(const Runtime& runtime, Segment segment, std::string bytes = {});

  const Runtime& runtime() const { return runtime_; }
  const Segment& segment() const { return segment_; }
  InferenceSession* session() const { return session_.get(); }

  // ONNX Runtime has no step that only loads, so this does it all. It fixes the named `dimensions`.
  void prepare(const std::map<std::string, std::int64_t>& dimensions = {});
  void close() { session_ = {}; }

  EffectiveSettings settings();

 private:
  Handle<SessionOptions> make_options(int threads) const;
  void create_session(SessionOptions* options);
  bool widens_f16();

  Runtime runtime_;
  Segment segment_;
  std::string bytes_;  // Until it is prepared.
  std::optional<bool> widens_f16_;
  Handle<InferenceSession> session_;
};

}  // namespace nnlap::ort
