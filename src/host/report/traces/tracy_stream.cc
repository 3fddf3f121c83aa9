#include "host/report/traces/tracy_stream.h"

#include <unistd.h>

#include <chrono>
#include <limits>
#include <set>
#include <thread>

#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/base/shared_library.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostContexts = 255;
constexpr std::size_t kLongestName = 1000;
constexpr std::uint8_t kCustomContext = 7;

// Tracy knows a plot by its name's address, which it may read until the process is gone.
const char* lasting(std::string name) {
  static auto* const names = new std::set<std::string>();
  return names->insert(std::move(name)).first->c_str();
}

SharedLibrary load_tracy_client(const std::string& path) {
  // The first alone would bind ::1 only, where a capture does not look.
  for (const char* name : {"TRACY_ONLY_LOCALHOST", "TRACY_ONLY_IPV4", "TRACY_NO_SYS_TRACE"}) {
    setenv(name, "1", 1);
  }
  try {
    return SharedLibrary(path);
  } catch (const Error& error) {
    throw Error(
        Fault::kUsage, error.message(),
        "install conda-forge's tracy-profiler-client in your capture's version, and name its "
        "libTracyClient.so with --tracy-lib");
  }
}

}  // namespace

// The calls and layouts of Tracy's C API that nnlap uses.
struct TracyStream::Api {
  struct NewContext {
    std::int64_t time;
    float period;
    std::uint8_t context;
    std::uint8_t flags;
    std::uint8_t type;
  };
  struct ContextName {
    std::uint8_t context;
    const char* name;
    std::uint16_t length;
  };
  struct Begin {
    std::uint64_t source;
    std::uint16_t query;
    std::uint8_t context;
  };
  struct End {
    std::uint16_t query;
    std::uint8_t context;
  };
  struct Time {
    std::int64_t time;
    std::uint16_t query;
    std::uint8_t context;
  };
  using Text = const char*;
  using size_t = std::size_t;

  SharedLibrary library;

#define NNLAP_TRACY(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = library.require<__VA_ARGS__>("___tracy_" #name)
  NNLAP_TRACY(connected, int());
  NNLAP_TRACY(alloc_srcloc_name, std::uint64_t(std::uint32_t, Text, size_t, Text, size_t, Text,
                                               size_t, std::uint32_t));
  NNLAP_TRACY(emit_gpu_new_context, void(NewContext));
  NNLAP_TRACY(emit_gpu_context_name, void(ContextName));
  NNLAP_TRACY(emit_gpu_zone_begin_alloc, void(Begin));
  NNLAP_TRACY(emit_gpu_zone_end, void(End));
  NNLAP_TRACY(emit_gpu_time, void(Time));
  NNLAP_TRACY(emit_plot, void(Text, double));
  NNLAP_TRACY(emit_frame_mark, void(Text));
#undef NNLAP_TRACY
};

TracyStream::TracyStream(const std::string& library, Nanoseconds patience)
    : api_(new Api{load_tracy_client(library)}), patience_(patience) {
  for (const Nanoseconds start = now(); api_->connected() == 0;) {
    if (interrupting_signal() != 0) throw Interrupted();
    if (now() - start > patience) {
      throw usage_error("no Tracy capture connected in {:g} s",
                        to_seconds(static_cast<double>(patience)))
          .with_hint(
              "start one of the client's version, as in `tracy-capture -a 127.0.0.1 -o "
              "run.tracy`, or raise --tracy-wait");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

TracyStream::~TracyStream() {
  // Exit handlers run last first, so this one comes before the client's.
  static Nanoseconds patience = 0;
  patience = patience_;
  on_exit(
      [](int status, void* /*argument*/) {
        std::thread([status] {
          std::this_thread::sleep_for(std::chrono::nanoseconds(patience));
          _exit(status);
        }).detach();
      },
      nullptr);
}

void TracyStream::name_track(Track track, std::string_view process, std::string_view thread) {
  processes_[track.process] = process;
  if (contexts_.size() == kMostContexts) return;
  const auto id = static_cast<std::uint8_t>(contexts_.size());
  contexts_[track].id = id;
  const std::string name = fmt::format("{}: {}", process, thread).substr(0, kLongestName);
  api_->emit_gpu_new_context({now(), 1, id, 0, kCustomContext});
  api_->emit_gpu_context_name({id, name.c_str(), static_cast<std::uint16_t>(name.size())});
}

void TracyStream::add_span(Track track, const Span& span) {
  const auto found = contexts_.find(track);
  if (found == contexts_.end()) {
    ++homeless_;
    return;
  }
  Context& context = found->second;
  end_zones(context, span.start);
  const std::string_view name = span.name.substr(0, kLongestName);
  const std::string_view kind =
      (span.type.empty() ? span.category : span.type).substr(0, kLongestName);
  const std::string_view remark = span.caveat.empty() ? "nnlap" : span.caveat;
  const std::uint64_t source = api_->alloc_srcloc_name(0, remark.data(), remark.size(), kind.data(),
                                                       kind.size(), name.data(), name.size(), 0);
  // Each query is answered at once, so one number serves for all.
  api_->emit_gpu_zone_begin_alloc({source, 0, context.id});
  api_->emit_gpu_time({span.start, 0, context.id});
  context.open_until.push_back(span.start + span.duration);
  saw_runs_ |= span.category == "run";
}

void TracyStream::add_counter(int process, std::string_view name, Nanoseconds /*time*/,
                              double value) {
  api_->emit_plot(lasting(fmt::format("{}: {}", processes_[process], name)), value);
}

void TracyStream::flush(std::int64_t dropped) {
  for (auto& [track, context] : contexts_)
    end_zones(context, std::numeric_limits<Nanoseconds>::max());
  if (std::exchange(saw_runs_, false)) api_->emit_frame_mark("block of runs");
  if (dropped + homeless_ > 0)
    api_->emit_plot("dropped events", static_cast<double>(dropped + homeless_));
}

void TracyStream::end_zones(Context& context, Nanoseconds by) {
  for (; !context.open_until.empty() && context.open_until.back() <= by;
       context.open_until.pop_back()) {
    api_->emit_gpu_zone_end({0, context.id});
    api_->emit_gpu_time({context.open_until.back(), 0, context.id});
  }
}

}  // namespace nnlap
