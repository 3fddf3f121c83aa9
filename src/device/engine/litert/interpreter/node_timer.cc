#include "device/engine/litert/interpreter/node_timer.h"

#include <algorithm>
#include <utility>

namespace nnlap::litert::classic {
namespace {

// Which delegates took something. That decides which steps count as having fallen back.
struct Delegates {
  bool any = false;
  bool external = false;
};

Delegates delegates_of(const GraphWatch& watch) {
  Delegates delegates;
  for (std::size_t graph = 0; graph < watch.graph_count(); ++graph) {
    for (const Step& step : watch.steps(graph)) {
      delegates.any |= step.is_partition();
      delegates.external |= step.is_partition() && !step.is_xnnpack();
    }
  }
  return delegates;
}

Kernel kernel_of_step(const Step& step, std::size_t graph, const Delegates& delegates) {
  if (!step.is_partition()) {
    return {.type = step.name(),
            .implementation = "builtin",
            .graph = graph,
            .node = static_cast<std::size_t>(step.index),
            .fallback = delegates.any};
  }
  return {.type = step.name(),
          .implementation = step.is_xnnpack() ? "XNNPACK" : "delegate",
          .graph = graph,
          .fallback = delegates.external && step.is_xnnpack()};
}

}  // namespace

void NodeTimer::attach(const GraphWatch& watch) {
  hook_of_.clear();
  const Delegates delegates = delegates_of(watch);
  for (std::size_t graph = 0; graph < watch.graph_count(); ++graph) {
    for (const Step& step : watch.steps(graph)) {
      Registration::Invoke& invoke = step.registration->invoke;
      if (invoke == nullptr) continue;  // Its kernel is reached through the opaque interface.
      Hook& hook = hooks_[{graph, step.index}];
      if (invoke != timed_invoke) hook.invoke = std::exchange(invoke, timed_invoke);
      hook.whole = kernel_of_step(step, graph, delegates);
      hook_of_[step.node] = &hook;
    }
  }
}

void NodeTimer::begin_run() {
  const std::size_t expected = profile_.runs.empty() ? 0 : profile_.runs.back().calls.size();
  profile_.runs.emplace_back().calls.reserve(expected);
  run_start_ = now();
}

KernelProfile NodeTimer::finish() && {
  if (std::ranges::count(profile_.kernels, "delegate", &Kernel::implementation) != 0)
    profile_.caveat = "the delegate does not time its operators, so each partition is one row";
  // Only a delegate's own times are in whole microseconds.
  if (std::ranges::all_of(hooks_,
                          [](const auto& hook) { return hook.second.inner_kernels.empty(); }))
    profile_.resolution = 1;
  return std::move(profile_);
}

Status NodeTimer::timed_invoke(Context* context, Node* node) {
  return static_cast<NodeTimer*>(context->profiler)->time(context, node);
}

Status NodeTimer::time(Context* context, Node* node) {
  Hook& hook = *hook_of_.at(node);
  if (profile_.runs.empty()) return hook.invoke(context, node);
  std::vector<KernelCall>& calls = profile_.runs.back().calls;
  const std::ptrdiff_t place = std::ssize(calls);
  const Nanoseconds start = now() - run_start_;
  const Call outer = std::exchange(call_, {&hook, 0, start});
  const Status status = hook.invoke(context, node);
  const Nanoseconds end = now() - run_start_;
  if (std::exchange(call_, outer).inner_count > 0) return status;
  if (!hook.kernel) hook.kernel = add_kernel(hook.whole);
  calls.insert(calls.begin() + place, {*hook.kernel, start, end - start});
  return status;
}

void NodeTimer::add(const char* tag, unsigned kind, std::uint64_t microseconds,
                    std::int64_t /*position*/, std::int64_t /*graph*/) {
  if ((kind & kInsideDelegate) == 0 || call_.hook == nullptr) return;
  Hook& hook = *call_.hook;
  if (call_.inner_count == hook.inner_kernels.size()) {
    const std::string name = tag;
    Kernel inner = hook.whole;
    inner.type = name.substr(0, name.find(" ("));
    inner.implementation += " " + name;
    hook.inner_kernels.push_back(add_kernel(std::move(inner)));
  }
  const Nanoseconds duration = static_cast<Nanoseconds>(microseconds) * 1000;
  profile_.runs.back().calls.push_back(
      {hook.inner_kernels[call_.inner_count++], call_.inner_end, duration, false});
  call_.inner_end += duration;
}

std::size_t NodeTimer::add_kernel(Kernel kernel) {
  profile_.kernels.push_back(std::move(kernel));
  return profile_.kernels.size() - 1;
}

}  // namespace nnlap::litert::classic
