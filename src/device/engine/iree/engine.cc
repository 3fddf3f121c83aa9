#include "device/engine/iree/engine.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <mutex>
#include <thread>

#include "core/base/error.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "core/system/cpu_set.h"
#include "core/system/threads.h"
#include "device/engine/iree/dispatches.h"
#include "device/engine/python.h"

namespace nnlap::iree {
namespace {

constexpr const char* kSessionSource =
#include "device/engine/iree/session.py.inc"
    ;

constexpr const char* kProfileSource =
#include "device/engine/iree/profile.py.inc"
    ;

bool has_thread_pool(const BackendSpec& spec) { return spec.variant == "local-task"; }

bool is_on_cpu(const BackendSpec& spec) { return spec.variant.starts_with("local"); }

// Which of the driver's devices.
std::ptrdiff_t device_index(const BackendSpec& spec) {
  const auto given = spec.settings.find("device");
  const auto index = parse_unsigned(given == spec.settings.end() ? "0" : given->second);
  if (!index) throw usage_error("set.device must be a number from 0 up, not '{}'", given->second);
  return static_cast<std::ptrdiff_t>(*index);
}

std::vector<std::string> runtime_flags(const BackendSpec& spec) {
  std::vector<std::string> flags;
  if (has_thread_pool(spec))
    flags.push_back(fmt::format("--task_topology_group_count={}", spec.thread_count()));
  for (const auto& [key, value] : spec.settings) {
    if (!key.starts_with("iree-") && key != "device")
      flags.push_back(fmt::format("--{}={}", key, value));  // iree-* flags are the compiler's.
  }
  return flags;
}

bool has_own_topology(const BackendSpec& spec) {
  return std::ranges::any_of(
      spec.settings, [](const auto& entry) { return entry.first.starts_with("task_topology"); });
}

// IREE's flags hold for the whole process, and none can be taken back. Only the number of workers
// is read anew for each session.
void set_flags_once(const Python& python, const PythonObject& module, BackendSpec spec) {
  static std::optional<std::vector<std::string>> earlier;
  spec.variant.clear();
  const std::vector<std::string> flags = runtime_flags(spec);
  if (earlier) {
    if (earlier != flags)
      throw engine_error("IREE's runtime flags must be the same throughout a process");
    return;
  }
  for (const std::string& flag : flags) python.call(module, "set_flag", "s", flag.c_str());
  earlier = flags;
}

class IreeSession final : public Session, Legs {
 public:
  IreeSession(const Python& python, const PythonObject& module, Segment segment,
              const ThreadWatch& watch)
      : python_(&python),
        segment_(std::move(segment)),
        session_(python.call(module, "open_session", "snsn", segment_.backend.variant.c_str(),
                             device_index(segment_.backend), segment_.path.c_str(),
                             std::ssize(segment_.inputs))),
        run_(python.attribute(session_, "run")),
        device_uri_(
            python.text_of(python.call(module, "device_uri", "sn", segment_.backend.variant.c_str(),
                                       device_index(segment_.backend)))),
        outputs_(segment_.outputs.size()),
        input_flags_(segment_.inputs.size()) {
    if (has_thread_pool(segment_.backend) && !has_own_topology(segment_.backend))
      workers_ = watch.started();
  }
  IreeSession(const IreeSession&) = delete;
  IreeSession& operator=(const IreeSession&) = delete;
  ~IreeSession() override {
    const Python::Turn turn(*python_);
    outputs_.clear();
    run_ = {};
    session_ = {};
  }

  // A module's shapes were settled when it was compiled.
  void prepare(const InputShapes& /*shapes*/) override {
    const Python::Turn turn(*python_);

    python_->call(session_, "prepare", "s", segment_.signature.c_str());
    cpus_ = allowed_cpus();
    hold_workers();
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    if (size_of(tensor.type) == 0)
      throw engine_error("IREE has no {} tensors", name_of(tensor.type));
    if (!segment_.profile_folder.empty() && input_flags_[index].empty()) {
      input_flags_[index] =
          save_input(tensor, fmt::format("{}/{}.bin", segment_.profile_folder, index));
    }
    const Python::Turn turn(*python_);
    const std::string shape = fmt::to_string(fmt::join(tensor.shape, " "));
    python_->call(session_, "set_input", "nssO", index, std::string(name_of(tensor.type)).c_str(),
                  shape.c_str(), python_->view_of(tensor.bytes).get());
  }

  void run() override {
    ++runs_;
    const Python::Turn turn(*python_);
    python_->call(run_);
  }

  TensorView output(std::size_t index) override {
    const Python::Turn turn(*python_);

    const ElementType declared = segment_.outputs[index].type;
    const auto ask = [&](const char* method) {
      return python_->call(session_, method, "ns", index, std::string(name_of(declared)).c_str());
    };
    const std::string description = python_->text_of(ask("describe_output"));
    const auto words = tokens(description);
    TensorView view{.type = element_type_named(words.front()).value_or(ElementType::kOther)};
    if (view.type == ElementType::kOther) {
      throw engine_error("nnlap cannot hold the type of output '{}'", segment_.outputs[index].name);
    }
    // IREE's integers have no sign, but the model that it compiled knows.
    if (is_integer(view.type) && is_integer(declared) && size_of(view.type) == size_of(declared)) {
      view.type = declared;
    }
    for (const std::string_view size : std::span(words).subspan(1)) {
      view.shape.push_back(parse_integer(size).value_or(0));
    }
    outputs_[index] = ask("read_output");
    view.bytes = python_->bytes_of(outputs_[index]);
    return view;
  }

  EffectiveSettings settings() override {
    hold_workers();
    return {
        .threads = has_thread_pool(segment_.backend) ? segment_.backend.thread_count() : 1,
        .native = {{"device", device_uri_}, {"flags", join(runtime_flags(segment_.backend), " ")}}};
  }

  std::vector<Legs*> legs() override {
    return {is_on_cpu(segment_.backend) ? nullptr : static_cast<Legs*>(this)};
  }

  void start_profile() override { runs_ = 0; }

  // As many runs again, on the first sample.
  KernelProfile finish_profile() override {
    std::vector<std::string> flags = runtime_flags(segment_.backend);
    if (!workers_.empty() && cpus_.size() < std::thread::hardware_concurrency()) {
      CpuSet places;
      for (int i = 0; i < segment_.backend.thread_count(); ++i)
        places.push_back(cpus_[i % cpus_.size()]);
      flags.front() = fmt::format("--task_topology_cpu_ids={}", fmt::join(places, ","));
    }
    flags.insert(flags.end(), {"--module=" + segment_.path, "--function=" + segment_.signature,
                               "--device=" + device_uri_});
    flags.insert(flags.end(), input_flags_.begin(), input_flags_.end());
    const Python::Turn turn(*python_);
    const PythonObject profiler = python_->run_module("nnlap_iree_profile", kProfileSource);
    return parse_dispatches(
        python_->text_of(python_->call(profiler, "profile", "sns", segment_.profile_folder.c_str(),
                                       runs_, join(flags, "\n").c_str())));
  }

 private:
  // Each of IREE's threads unpins itself as it starts, which may be as late as the first run.
  void hold_workers() const {
    for (const int worker : workers_) std::ignore = try_to_pin(cpus_, worker);
  }

  void upload() override { take_leg("upload"); }
  void compute() override { take_leg("compute"); }
  void download() override { take_leg("download"); }

  void take_leg(const char* method) {
    const Python::Turn turn(*python_);
    python_->call(session_, method, "");
  }

  const Python* python_;
  Segment segment_;
  PythonObject session_;
  PythonObject run_;
  std::string device_uri_;
  std::vector<PythonObject> outputs_;
  std::vector<std::string> input_flags_;
  std::vector<int> workers_;
  CpuSet cpus_;
  std::size_t runs_ = 0;
};

class IreeEngine final : public Engine {
 public:
  IreeEngine(const BackendSpec& spec, std::string interpreter)
      : spec_(spec),
        interpreter_(std::move(interpreter)),
        python_(PythonInstall::of(interpreter_), "IREE") {
    const Python::FirstTurn turn(python_);
    PythonObject module = python_.run_module("nnlap_iree", kSessionSource);
    set_flags_once(python_, module, spec);
    module_ = std::move(module);
  }
  IreeEngine(const IreeEngine&) = delete;
  IreeEngine& operator=(const IreeEngine&) = delete;
  ~IreeEngine() override { module_.abandon(); }  // Python keeps its modules anyway.

  EngineIdentity identity() const override {
    const Python::Turn turn(python_);
    return {python_.text_of(python_.call(module_, "version", "")), interpreter_, adapter()};
  }

  std::unique_ptr<Session> load(const Segment& segment) override {
    const Python::Turn turn(python_);
    if (has_thread_pool(spec_) && !spec_.settings.contains("task_topology_group_count"))
      python_.call(module_, "set_flag", "s", runtime_flags(spec_).front().c_str());
    return std::make_unique<IreeSession>(python_, module_, segment, ThreadWatch());
  }

 private:
  std::optional<Adapter> adapter() const {
    if (is_on_cpu(spec_)) return std::nullopt;
    const std::ptrdiff_t index = device_index(spec_);
    const std::vector<Adapter> known =
        spec_.variant == "vulkan" ? vulkan_adapters() : std::vector<Adapter>();
    const std::string name =
        python_.text_of(python_.call(module_, "adapter_name", "sn", spec_.variant.c_str(), index));
    for (const Adapter& adapter : known) {
      if (name.starts_with(adapter.name)) return adapter;
    }
    if (spec_.variant != "cuda") return Adapter{name};
    return Adapter{name, false,
                   python_.text_of(python_.call(module_, "cuda_architecture", "n", index))};
  }

  BackendSpec spec_;
  std::string interpreter_;
  Python python_;
  PythonObject module_;
};

}  // namespace

std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file) {
  if (spec.variant == "vulkan") hide_software_vulkan();
  if (!spec.library.empty()) return std::make_unique<IreeEngine>(spec, file);
  const auto interpreter = python_for(file);
  if (!interpreter) {
    throw engine_error("IREE needs Python, and there is none for {}", file)
        .with_hint("name an interpreter with lib=PATH");
  }
  return std::make_unique<IreeEngine>(spec, *interpreter);
}

}  // namespace nnlap::iree
