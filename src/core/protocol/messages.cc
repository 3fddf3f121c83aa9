#include "core/protocol/messages.h"

#include <nlohmann/json.hpp>

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/plan/bounded_json.h"

namespace nnlap {
namespace wire {

template <typename T, typename = void>
struct Serializer : nlohmann::adl_serializer<T> {};

template <typename T>
struct Serializer<std::optional<T>> {
  static void to_json(auto& out, const std::optional<T>& value) {
    if (value) out = *value;
  }
  static void from_json(const auto& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.template get<T>());
  }
};

// The library would cast any real number to these, which is undefined.
template <typename T>
  requires std::is_integral_v<T> || std::is_enum_v<T>
struct Serializer<T> : nlohmann::adl_serializer<T> {
  static void from_json(const auto& in, T& value) {
    if (in.is_number_float())
      throw engine_error("a message between nnlap and its runner is damaged");
    nlohmann::adl_serializer<T>::from_json(in, value);
  }
};

using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t,
                                  std::uint64_t, double, std::allocator, Serializer>;

}  // namespace wire

// As NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE, which knows only the library's own Json.
#define FIELDS(Type, ...)                                                         \
  inline void to_json(wire::Json& nlohmann_json_j, const Type& nlohmann_json_t) { \
    NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__)                            \
  }                                                                               \
  inline void from_json(const wire::Json& nlohmann_json_j,                        \
                        std::type_identity_t<Type>& nlohmann_json_t) {            \
    NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)                          \
  }

FIELDS(Quantization, scale, zero_point, channels)
FIELDS(TensorSpec, name, type, shape, dimension_names, quantization, data_shaped, sequence)
FIELDS(TensorLocation, type, shape, path, offset, size)
FIELDS(BackendSpec, engine, variant, threads, precision, library, settings, cpus,
       operator_libraries)
FIELDS(Cut, graph, operators, inputs, outputs)
FIELDS(Segment, path, format, signature, first_graph, inputs, outputs, backend, shapes_change,
       profile_folder, operator_count, f16_probe, side_files, cut, lane, alone, weight)
FIELDS(Port, segment, index)
FIELDS(Link, from, to, fixed)
FIELDS(Fork, input, to)
FIELDS(Wiring, inputs, outputs, links, forks)
FIELDS(Plan, segments, wiring, executor)
FIELDS(SegmentSpan, ready, start, end, lane)
FIELDS(Feed, output, input)
FIELDS(EngineFacts, name, variants, accelerators, has_more_variants, accelerator_files, formats,
       home_formats, plainest, how_to_get, single_threaded, files, installed)
FIELDS(Adapter, name, software, architecture)
FIELDS(EngineIdentity, version, library, adapter)
FIELDS(LegTimes, upload, compute, download)
FIELDS(Delegation, operators, delegated, partitions, delegate, causes, remedy)
FIELDS(GenerationPlan, context, new_tokens)
FIELDS(DecoderSettings, vocabulary, context, cache_bytes, instructions, unused_instructions)
FIELDS(EffectiveSettings, threads, float_type, emulates_integers, delegation, loads_in_prepare,
       details, native, decoder, segments, cpus, copied_inputs)
FIELDS(Thermometer, name, celsius, ignored_because)
namespace android {
FIELDS(Battery, percent, powered)
FIELDS(ThermalReport, status, thermometers, is_throttling)
}  // namespace android
FIELDS(Cluster, cpus, megahertz)
FIELDS(DeviceInfo, cpu, cpu_features, architecture, kernel, memory_kb, cpus, governors, clusters,
       model, soc, android, build, runs_linux_build, fixed_performance, has_accelerator,
       cores_can_be_shared, free_memory_kb, celsius, battery)
FIELDS(MemoryUse, rss_kb, peak_rss_kb, pss_kb, minor_faults, major_faults)
FIELDS(CpuActivity, total, busy, stolen, own)
FIELDS(SensorReading, megahertz, celsius)

// Trace events and kernel calls come in thousands, so they travel without field names.
// NOLINTBEGIN(misc-use-anonymous-namespace): the library finds them by their arguments' namespace.
static void to_json(wire::Json& out, const TraceEvent& event) {
  out = {event.mark, event.stream, event.time, event.value, event.lane, event.segment};
}
static void from_json(const wire::Json& in, TraceEvent& event) {
  event = {in.at(0), in.at(1), in.at(2), in.at(3), in.at(4), in.at(5)};
}
static void to_json(wire::Json& out, const KernelCall& call) {
  out = {call.kernel, call.start, call.duration, call.start_is_known};
}
static void from_json(const wire::Json& in, KernelCall& call) {
  call = {in.at(0), in.at(1), in.at(2), in.at(3)};
}
// NOLINTEND(misc-use-anonymous-namespace)

FIELDS(TraceChunk, events, dropped, taken_at)
FIELDS(Kernel, name, type, implementation, segment, graph, node, inserted, fallback, output_shape,
       multiply_accumulates, unnamed_node, absorbed_name, serial)
FIELDS(ProfiledRun, start, duration, calls)
FIELDS(KernelProfile, source, kernels, runs, caveat, resolution)

namespace protocol {

FIELDS(Failure, fault, message, hint)
FIELDS(Log, text)
FIELDS(Hello, version, cpus, timeout, tracing, fixed_performance, folder)
FIELDS(Welcome, device, engines, scratch)
FIELDS(Turn, granted)
FIELDS(Clock, time)
FIELDS(Temperature, celsius)
FIELDS(SensorSurvey, zones, service, megahertz)
FIELDS(TryCpus, cpus)
FIELDS(CpusTried, visited, memory)
FIELDS(Echo, text)
FIELDS(ClockSurvey, resolution, cost, went_back)
FIELDS(StagedFile, path, size)
FIELDS(Missing, files)
FIELDS(FindMissing, files)
FIELDS(AdoptFile, draft, file)
FIELDS(PutFile, draft, file)
FIELDS(FileFollows, size)
FIELDS(GetFile, path)
FIELDS(Printed, to_stderr, text)
FIELDS(Exited, code, signal, folder)
FIELDS(Execute, command, environment, links)
FIELDS(EndWorker, worker)
FIELDS(Identify, backend, list_variants)
FIELDS(Identified, engine, variants)
FIELDS(SurveyAccelerators, duration)
FIELDS(AcceleratorSurvey, legs, memory_kb)
FIELDS(Phase, time, cpu_time, memory)
FIELDS(Open, plan, shapes, streams, generation)
FIELDS(Opened, engines, runner_memory, engine_load, load, prepare)
FIELDS(SampleCatalog, files, layouts, offset, samples, room, window)
FIELDS(SetInputs, catalog, feeds, steps)
FIELDS(Pace, period, delay)
FIELDS(Draw, seed, position)
FIELDS(RunBlock, most_runs, duration, restart, probe_core, lead_in, read_sensors, stage, pace,
       start_on_cpu, time_segments, draw)
FIELDS(Block, times, cpu_time, core_shared, throttled, throughput, end, lateness, starts, sensors,
       cpu, segments, samples, reading, steps, sampling)
FIELDS(Outputs, tensors)
FIELDS(RunOnce, inputs)
FIELDS(Score, kept, tokens, at_once)
FIELDS(Tokenize, text)
FIELDS(Tokenized, tokens, time)
FIELDS(Detokenize, tokens)
FIELDS(Detokenized, text)
FIELDS(MeasureBandwidth, backend, bytes)
FIELDS(Bandwidth, bytes_per_second)
FIELDS(MeasurePeakRate, backend)
FIELDS(PeakRate, flops_per_second)
FIELDS(State, memory, activity, settings)

namespace {

using wire::Json;

template <std::size_t Index = 0>
Message alternative(std::size_t index, const Json& body) {
  if constexpr (Index == std::variant_size_v<Message>) {
    throw engine_error("the runner and nnlap do not understand each other");
  } else {
    using Type = std::variant_alternative_t<Index, Message>;
    if (index != Index) return alternative<Index + 1>(index, body);
    if constexpr (std::is_empty_v<Type>) {
      return Type{};
    } else {
      return body.get<Type>();
    }
  }
}

}  // namespace

std::string fingerprint() { return fmt::format("{} ({})", kVersion, NNLAP_PROTOCOL_HASH); }

std::vector<std::uint8_t> encode(const Message& message) {
  Json pair = Json::array({message.index(), nullptr});
  std::visit(
      [&]<typename Type>(const Type& body) {
        if constexpr (!std::is_empty_v<Type>) pair[1] = body;
      },
      message);
  return Json::to_msgpack(pair);
}

Message decode(std::span<const std::uint8_t> payload) {
  try {
    Json pair;
    BoundedJsonBuilder<Json> builder(pair);
    // Android's C++ library has character traits for char, but none for bytes.
    const std::string_view text = as_text(std::as_bytes(payload));
    Json::sax_parse(text.begin(), text.end(), &builder, Json::input_format_t::msgpack);
    return alternative(pair.at(0).get<std::size_t>(), pair.at(1));
  } catch (const Json::exception& error) {
    throw engine_error("a message between nnlap and its runner is damaged: {}", error.what())
        .with_hint("if the runner is a kit's, make the kit again");
  }
}

Failure current_failure() {
  const Error error = current_error();
  return {error.fault(), error.message(), error.hint()};
}

}  // namespace protocol
}  // namespace nnlap
