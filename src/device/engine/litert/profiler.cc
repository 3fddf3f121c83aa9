#include "device/engine/litert/profiler.h"

#include <cctype>
#include <map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "device/engine/kernel_table.h"

namespace nnlap::litert {
namespace {

struct Profiler;

struct ProfilerEvent {
  static constexpr int kPhase = 1;
  static constexpr int kOperator = 2;
  static constexpr int kInsideDelegate =
      8;  // It has no start, and `node` counts the delegate's own.

  const char* tag;
  int type;
  std::int64_t start_microseconds;
  std::int64_t microseconds;
  std::array<std::size_t, 6> memory;
  std::size_t node;
  std::size_t graph;
  int source;
};
static_assert(sizeof(ProfilerEvent) == 104);

template <typename... Args>
void call_profiler(const SharedLibrary& library, const char* name, Args... args) {
  check(library.require<Status(Args...)>(name)(args...), "profile the model");
}

Profiler* profiler_of(const SharedLibrary& library, CompiledModel* compiled) {
  Profiler* profiler = nullptr;
  call_profiler(library, "LiteRtCompiledModelGetProfiler", compiled, &profiler);
  return profiler;
}

// How far one invocation of a subgraph has come.
struct Cursor {
  Nanoseconds time = 0;
  std::optional<std::size_t>
      last_operator;  // It tells one of the delegate's partitions from another.
};

Kernel kernel_of(const ProfilerEvent& event, const std::string& tag, std::string_view variant) {
  const bool accelerated = variant == "gpu" || variant == "npu";
  if (event.type == ProfilerEvent::kOperator) {
    if (variant == "npu" && lowercase(tag).starts_with("dispatch"))
      return {"", tag, "NPU", 0, event.graph};
    return {"",          tag,        "builtin", 0,
            event.graph, event.node, false,     accelerated || variant == "xnnpack"};
  }
  // XNNPACK's names begin with a capital, and the GPU's do not.
  const bool on_gpu = variant == "gpu" && std::islower(static_cast<unsigned char>(tag[0])) != 0;
  return {.type = tag.substr(0, tag.find(" (")),
          .implementation = (on_gpu ? "GPU " : "XNNPACK ") + tag,
          .graph = event.graph,
          .fallback = accelerated && !on_gpu};
}

void lay_end_to_end(KernelProfile& profile) {
  profile.source = KernelProfile::Source::kOwnPass;
  profile.caveat =
      "LiteRT times each GPU kernel apart, so the profiled run is their sum, without transfers or "
      "queueing";
  for (ProfiledRun& run : profile.runs) {
    for (KernelCall& call : run.calls) {
      call = {call.kernel, run.duration, call.duration, false};
      run.duration += call.duration;
    }
  }
}

}  // namespace

void start_profiler(const SharedLibrary& library, CompiledModel* compiled) {
  call_profiler(library, "LiteRtStartProfiler", profiler_of(library, compiled));
}

KernelProfile read_profiler(const SharedLibrary& library, CompiledModel* compiled,
                            std::string_view variant) {
  Profiler* const profiler = profiler_of(library, compiled);
  int count = 0;
  call_profiler(library, "LiteRtGetNumProfilerEvents", profiler, &count);
  std::vector<ProfilerEvent> events(count);
  call_profiler(library, "LiteRtGetProfilerEvents", profiler, count, events.data());

  KernelProfile profile;
  KernelTable kernels(profile);
  std::map<std::size_t, Cursor> cursors;
  std::int64_t run_start = 0;
  for (const ProfilerEvent& event : events) {
    const std::string tag = event.tag != nullptr ? event.tag : "";
    if (tag == "LiteRT::Run[buffer registration]") {
      profile.runs.emplace_back();
      run_start = event.start_microseconds;
    }
    if (profile.runs.empty()) continue;
    const Nanoseconds start = (event.start_microseconds - run_start) * 1000;
    Cursor& cursor = cursors[event.graph];
    if (event.type == ProfilerEvent::kPhase && tag == "Invoke") cursor = {start};
    const bool own = event.type == ProfilerEvent::kOperator;
    if (!own && event.type != ProfilerEvent::kInsideDelegate) continue;

    if (own) cursor = {start, event.node};
    // The GPU's whole partition, with all the repeats that its profiler makes.
    if (own && variant == "gpu" && tag.starts_with("LITERT_")) continue;
    const std::string key =
        fmt::format("{} {} {} {}", event.graph, cursor.last_operator.value_or(-1), event.node, tag);
    const std::size_t kernel =
        kernels.index_of(key, [&] { return kernel_of(event, tag, variant); });
    profile.runs.back().calls.push_back({kernel, cursor.time, event.microseconds * 1000, own});
    cursor.time += event.microseconds * 1000;
  }
  if (variant == "gpu") lay_end_to_end(profile);
  return profile;
}

}  // namespace nnlap::litert
