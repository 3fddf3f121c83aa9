#pragma once

#include <executorch/runtime/core/event_tracer.h>

#include <string_view>

#include "device/engine/executorch/plugin/calls.h"

namespace nnlap::et_plugin {

namespace et = ::executorch::runtime;

// Tells a listener of each kernel's call, and drops the rest of what ExecuTorch traces. On Linux,
// ExecuTorch's ticks are nanoseconds.
class Tracer final : public et::EventTracer {
  using Id = et::DelegateDebugIntId;
  using Logged = et::Result<bool>;
  using Tensor = ::executorch::aten::Tensor;
  using Tensors = et::ArrayRef<Tensor>;

 public:
  explicit Tracer(EtListener listener) : listener_(listener) {}

  void start_run() { origin_ = et::pal_current_ticks(); }

  et::EventTracerEntry start_profiling(const char* name, et::ChainID /*chain*/,
                                       et::DebugHandle /*instruction*/) override {
    if (std::string_view(name) != "OPERATOR_CALL") return {};
    return {.event_id = kKernel, .start_time = et::pal_current_ticks()};
  }
  void end_profiling(et::EventTracerEntry entry) override {
    if (entry.event_id == kKernel) tell(nullptr, entry.start_time, et::pal_current_ticks());
  }
  void log_profiling_delegate(const char* name, Id /*id*/, et_timestamp_t start, et_timestamp_t end,
                              const void* /*metadata*/, std::size_t /*size*/) override {
    if (name != nullptr) tell(name, start, end);
  }

  // NOLINTBEGIN(readability-named-parameter)
  void create_event_block(const char*) override {}
  et::EventTracerEntry start_profiling_delegate(const char*, Id) override { return {}; }
  void end_profiling_delegate(et::EventTracerEntry, const void*, std::size_t) override {}
  void track_allocation(et::AllocatorID, std::size_t) override {}
  et::AllocatorID track_allocator(const char*) override { return 0; }
  void set_delegation_intermediate_output_filter(et::EventTracerFilterBase*) override {}
  Logged log_evalue(const et::EValue&, et::LoggedEValueType) override { return false; }
  Logged log_intermediate_output_delegate(const char*, Id, const Tensor&) override { return false; }
  Logged log_intermediate_output_delegate(const char*, Id, Tensors) override { return false; }
  Logged log_intermediate_output_delegate(const char*, Id, const int&) override { return false; }
  Logged log_intermediate_output_delegate(const char*, Id, const bool&) override { return false; }
  Logged log_intermediate_output_delegate(const char*, Id, const double&) override { return false; }
  // NOLINTEND(readability-named-parameter)

 private:
  static constexpr std::int64_t kKernel = 1;

  void tell(const char* inner_kernel, et_timestamp_t start, et_timestamp_t end) const {
    const EtEvent event{static_cast<std::size_t>(chain_id_), debug_handle_, inner_kernel,
                        static_cast<std::int64_t>(start - origin_),
                        static_cast<std::int64_t>(end - start)};
    listener_.hear(listener_.context, &event);
  }

  EtListener listener_;
  et_timestamp_t origin_ = 0;
};

}  // namespace nnlap::et_plugin
