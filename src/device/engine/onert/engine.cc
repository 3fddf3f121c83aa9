#include "device/engine/onert/engine.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>

#include "core/base/environment.h"
#include "core/base/error.h"
#include "core/base/handle.h"
#include "core/system/cpu_set.h"
#include "device/engine/dynamic_outputs.h"
#include "device/engine/onert/api.h"
#include "device/engine/onert/cpu_claim.h"
#include "device/engine/onert/profile.h"

namespace nnlap::onert {
namespace {

// onert gives the details only on stderr.
void check(Status status, const char* action) {
  if (status != 0) throw engine_error("onert could not {} (status {})", action, status);
}

Shape shape_of(const TensorInfo& info) {
  return {info.dimensions.begin(), info.dimensions.begin() + info.rank};
}

std::map<std::string, std::string> environment_of(const BackendSpec& spec) {
  if (spec.settings.contains("NUM_THREADS"))
    throw usage_error("set.NUM_THREADS would contradict threads=; use that");
  std::map<std::string, std::string> variables = spec.settings;
  variables.insert({{"BACKENDS", spec.variant},
                    {"NUM_THREADS", std::to_string(spec.thread_count())},
                    {"FP16_ENABLE", spec.precision == ElementType::kF16 ? "1" : "0"}});
  return variables;
}

// onert reads its settings from the environment, which outranks a package's configuration. This
// holds them there for as long as it lives, for one session at a time.
class ExportedSettings {
 public:
  explicit ExportedSettings(const Segment& segment) : variables_(values_for(segment)) {}

 private:
  static ScopedVariables::Values values_for(const Segment& segment) {
    // Left in the user's environment, these variables would change what runs, unknown to the
    // result.
    constexpr auto kUnwanted = std::to_array<std::string_view>(
        {"EXECUTOR", "USE_SCHEDULER", "PROFILING_MODE", "TRACING_MODE", "MINMAX_DUMP"});
    ScopedVariables::Values values;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string name(*entry, std::string_view(*entry).find('='));
      if (name.starts_with("OP_BACKEND_") || std::ranges::count(kUnwanted, name) != 0) values[name];
    }
    for (const auto& [name, value] : environment_of(segment.backend)) values[name] = value;
    if (!segment.profile_folder.empty()) values["TRACING_MODE"] = "1";
    return values;
  }

  static inline std::mutex mutex;
  std::scoped_lock<std::mutex> lock_{mutex};
  ScopedVariables variables_;
};

class OnertSession final : public Session {
 public:
  OnertSession(const Api& api, Segment segment)
      : api_(&api),
        segment_(std::move(segment)),
        inputs_(segment_.inputs.size()),
        outputs_(segment_.outputs.size()),
        bound_outputs_(outputs_.size()) {
    if (!segment_.first_graph) {
      throw engine_error("onert runs only a model's first graph, not signature '{}'",
                         segment_.signature);
    }
    const ExportedSettings settings(segment_);
    const bool profiled = !segment_.profile_folder.empty();
    session_ = Handle<RuntimeSession>::make(
        api.nnfw_close_session, [&](auto out) { check(api.nnfw_create_session(out), "start"); });
    if (profiled) {
      const auto set_workspace =
          api.library.require<Status(RuntimeSession*, const char*)>("nnfw_set_workspace");
      check(set_workspace(session_.get(), segment_.profile_folder.c_str()),
            "take a folder for its profile");
    }
    check(api.nnfw_load_model_from_file(session_.get(), segment_.path.c_str()), "load the model");
  }

  OnertSession(const OnertSession&) = delete;
  OnertSession& operator=(const OnertSession&) = delete;
  ~OnertSession() override { close(); }

  void prepare(const InputShapes& shapes) override {
    const ExportedSettings settings(segment_);
    for (Api::Index i = 0; i < shapes.size(); ++i) {
      if (const auto& shape = shapes[i]) resize(i, *shape);
    }
    range_ = allowed_cpus();
    std::optional<CpuClaim> claim;  // It begins within the watch, and outlasts it.
    const ThreadCensus::Watch watch(census_);
    claim.emplace(range_, segment_.backend.thread_count());
    check(api_->nnfw_prepare(session_.get()), "prepare the model");
    reserve_outputs(kDynamicOutputBytes);
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    census_.catch_up();
    std::optional<Tensor>& held = inputs_[index];
    if (held && !held->assign(tensor)) return;
    if (!held) held.emplace(tensor);
    const int type = resize(index, tensor.shape);
    check(api_->nnfw_set_input(session_.get(), index, type, held->bytes().data(),
                               held->bytes().size()),
          "take an input");
  }

  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    census_.catch_up();
    const int type = resize(index, *segment_.inputs[index].shape);
    check(api_->nnfw_set_input(session_.get(), index, type, memory.data(), memory.size()),
          "take an input");
    return true;
  }

  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    census_.catch_up();
    bound_outputs_[index] = memory;
    reserve_output(index, kDynamicOutputBytes);
    return true;
  }

  void run() override {
    // The listing falls here only for a caller that runs twice with no other call between.
    if (runs_ > 0) census_.catch_up();
    // Some kernels read them only as they first run.
    std::optional<ExportedSettings> settings;
    if (runs_++ == 0) settings.emplace(segment_);
    std::optional<CpuClaim> claim;
    std::optional<ThreadCensus::Watch> watch;
    if (may_start_threads_) watch.emplace(census_);
    if (!kept_ && needs_claim()) claim.emplace(range_, segment_.backend.thread_count());
    may_start_threads_ = false;
    Status status = api_->nnfw_run(session_.get());
    if (status == kOutputTooSmall) {
      reserve_outputs(kMostDynamicOutputBytes);
      ++runs_;
      status = api_->nnfw_run(session_.get());
    }
    check(status, "run the model");
  }

  void keep_cpus(bool on) override {
    kept_.reset();
    census_.catch_up();
    if (on && needs_claim()) kept_.emplace(range_, segment_.backend.thread_count());
  }

  TensorView output(std::size_t index) override {
    const ElementType type = segment_.outputs[index].type;
    const Shape shape = shape_of(output_info(index));
    return {type, shape, memory_of(index).first(byte_size(type, shape))};
  }

  EffectiveSettings settings() override {
    census_.catch_up();
    const auto variables = environment_of(segment_.backend);
    const bool halved = segment_.backend.variant == "acl_cl" && variables.at("FP16_ENABLE") != "0";
    return {.threads = segment_.backend.thread_count(),
            .float_type = halved ? std::optional(ElementType::kF16) : std::nullopt,
            .native = variables};
  }

  // onert's profiler runs from the start, and writes only when the session closes.
  void start_profile() override {
    if (segment_.format == "nnpackage") {
      throw engine_error("onert's profile does not tell a package's models apart")
          .with_hint("profile each model's file");
    }
    warmup_runs_ = runs_;
  }

  KernelProfile finish_profile() override {
    const std::size_t profiled_runs = runs_ - warmup_runs_;
    for (std::size_t left = runs_to_flush_trace(segment_.operator_count); left > 0; --left) run();
    close();
    return read_profile(segment_.profile_folder + "/trace.chrome.json", warmup_runs_,
                        profiled_runs);
  }

 private:
  bool needs_claim() const { return may_start_threads_ || ThreadCensus::may_be_any(); }

  void close() {
    const ThreadCensus::Watch watch(census_);
    session_ = {};
  }

  // Returns onert's code for the input's type.
  int resize(Api::Index index, const Shape& shape) {
    TensorInfo info;
    check(api_->nnfw_input_tensorinfo(session_.get(), index, &info), "describe an input");
    if (shape_of(info) == shape) return info.type;
    if (shape.size() > info.dimensions.size()) {
      throw engine_error("onert takes at most {} dimensions", info.dimensions.size());
    }
    may_start_threads_ |= element_count(shape) > most_elements_;
    most_elements_ = std::max(most_elements_, element_count(shape));
    info.rank = static_cast<std::int32_t>(shape.size());
    std::ranges::copy(shape, info.dimensions.begin());
    check(api_->nnfw_set_input_tensorinfo(session_.get(), index, &info), "resize an input");
    return info.type;
  }

  TensorInfo output_info(Api::Index index) const {
    TensorInfo info;
    check(api_->nnfw_output_tensorinfo(session_.get(), index, &info), "describe an output");
    return info;
  }

  std::span<std::byte> memory_of(std::size_t output) const {
    return bound_outputs_[output].empty() ? outputs_[output].bytes() : bound_outputs_[output];
  }

  void reserve_output(Api::Index index, std::size_t spare) {
    const TensorSpec& spec = segment_.outputs[index];
    const TensorInfo info = output_info(index);
    const Shape shape = shape_of(info);
    const std::size_t known = is_fixed(shape) ? byte_size(spec.type, shape) : 0;
    outputs_[index] = AlignedBuffer(std::max(known, spec.has_fixed_shape() ? 0 : spare));
    const auto bytes = memory_of(index);
    check(api_->nnfw_set_output(session_.get(), index, info.type, bytes.data(), bytes.size()),
          "take an output buffer");
  }

  void reserve_outputs(std::size_t spare) {
    for (Api::Index i = 0; i < outputs_.size(); ++i) reserve_output(i, spare);
  }

  const Api* api_;
  Segment segment_;
  std::vector<std::optional<Tensor>> inputs_;
  std::vector<AlignedBuffer> outputs_;
  std::vector<std::span<std::byte>> bound_outputs_;
  CpuSet range_;  // The CPUs of the thread that prepared it.
  std::optional<CpuClaim> kept_;
  ThreadCensus census_;
  bool may_start_threads_ = true;  // In the next run, since pools start as kernels first need them.
  std::int64_t most_elements_ = 0;  // Of any input so far.
  std::size_t runs_ = 0;
  std::size_t warmup_runs_ = 0;
  Handle<RuntimeSession> session_;
};

// onert passes over a backend that it cannot load, so find out first.
void require_backend(const std::filesystem::path& library, const std::string& variant) {
  const std::string name = fmt::format("libbackend_{}.so", variant);
  const std::filesystem::path folder = library.parent_path();
  if (!exists(folder / "nnfw/backend" / name) && !exists(folder / name)) {
    throw engine_error("this build of onert has no {}", name)
        .with_hint("name a build that has it with lib=PATH");
  }
}

class OnertEngine final : public Engine {
 public:
  explicit OnertEngine(const std::string& file) : api_{SharedLibrary(file)} {}

  EngineIdentity identity() const override {
    std::uint32_t packed = 0;
    check(api_.nnfw_query_info_u32(nullptr, 0, &packed), "tell its version");
    return {fmt::format("{}.{}.{}", packed >> 24U, (packed >> 8U) & 0xffffU, packed & 0xffU),
            api_.library.path()};
  }

  std::unique_ptr<Session> load(const Segment& segment) override {
    // onert has one profiler for the whole process.
    static std::atomic_flag is_profiling;
    if (!segment.profile_folder.empty() && is_profiling.test_and_set())
      throw engine_error("onert's profile does not tell two segments apart")
          .with_hint("profile the model whole, or with one segment on onert");
    return std::make_unique<OnertSession>(api_, segment);
  }

 private:
  Api api_;
};

}  // namespace

std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file) {
  auto engine = std::make_unique<OnertEngine>(file);
  require_backend(file, spec.variant);
  return engine;
}

}  // namespace nnlap::onert
