#include "host/doctor/backend_checks.h"

#include <array>
#include <cmath>

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "host/doctor/known_model.h"
#include "host/transport/engine_files.h"
#include "host/workload/backend_choice.h"
#include "host/workload/setup.h"
#include "host/workload/subject.h"

namespace nnlap {
namespace {

// The second shows an engine that gives the outputs of the run before.
constexpr int kKnownSamples = 2;

constexpr std::string_view kBackendRemedy =
    "measure with another backend, and report this as a bug; lib=PATH tries another build";

InputSet known_inputs() {
  InputSet inputs;
  for (int sample = 0; sample < kKnownSamples; ++sample) {
    const std::vector<float> x = known_model::input(sample);
    const TensorView view{ElementType::kF32, {1, std::ssize(x)}, std::as_bytes(std::span(x))};
    inputs.samples.push_back({HeldTensor(Tensor(view))});
  }
  return inputs;
}

std::optional<std::string> fault_in(const Tensors& outputs, int sample) {
  constexpr Exact kRounding = 0.01;  // The right values are whole numbers.
  const std::vector<float> known = known_model::output(sample);
  if (outputs.size() != 1 || !is_float(outputs.front()->type) ||
      outputs.front()->shape != Shape{1, std::ssize(known)})
    return fmt::format("they are not one tensor of 1x{} floats", known.size());
  const TensorView& y = outputs.front().view();
  for (std::int64_t i = 0; i < y.count(); ++i) {
    if (std::abs(number_at(y, i) - known[i]) <= kRounding) continue;  // NaN does not pass.
    return fmt::format("element {} of run {} is {}, and should be {}", i, sample + 1,
                       element_text(y, i), known[i]);
  }
  return std::nullopt;
}

// Whether a worker lived to say that it cannot do something.
bool is_refusal(const Error& error) {
  constexpr std::array kMishaps{
      "the engine crashed", "the engine timed out", "the engine was killed", "the engine ran out",
      "staging ",           "nnlap-runner ended"};
  return std::ranges::none_of(
      kMishaps, [&](const char* start) { return error.message().starts_with(start); });
}

Symptom lacking(const std::string& name, const Error& error) {
  std::string cost = fmt::format("-b {} is refused", name);
  // The checkup has a note that says this once for all accelerators.
  if (!error.hint().empty() && error.hint() != android::kHowToGetNativeKit)
    cost += "; " + error.hint();
  return absent(on_one_line(error.message()), cost);
}

class BackendTrials {
 public:
  BackendTrials(Checklist& list, Runner& runner) : list_(&list), runner_(&runner) {}

  void try_named(const BackendSpec& asked) {
    // A mistyped name is the user's error, and says nothing of the device.
    const BackendSpec spec = completed(asked);
    list_->attempt(spec.name(), kBackendRemedy, [&] { return run_known_model(spec); });
  }

  // Returns whether the device has the engine, be it sound or broken.
  bool try_engine(const EngineFacts& engine) {
    if (!engine.installed) {
      list_->attempt(engine.name, {}, [&] { return not_installed(engine); });
      return false;
    }
    variants_ = engine.variants;
    variants_.insert(variants_.end(), engine.accelerators.begin(), engine.accelerators.end());
    const std::size_t known_to_nnlap = variants_.size();
    wants_variants_ = engine.has_more_variants;
    // A build that nnlap merely found may be there for other programs, and need not suit nnlap.
    const bool must_load = has_wheel(engine);
    bool is_present = true;
    // NOLINTNEXTLINE(modernize-loop-convert): the first trial may add to the variants.
    for (std::size_t i = 0; i < variants_.size(); ++i) {
      const BackendSpec spec{engine.name, variants_[i]};
      list_->attempt(spec.name(), kBackendRemedy, [&] {
        if (i == 0 && must_load) return run_known_model(spec);
        Symptom symptom = run_if_present(spec, i < known_to_nnlap);
        if (i == 0) is_present = symptom.health != Health::kAbsent;
        return symptom;
      });
    }
    return is_present;
  }

 private:
  BackendSpec completed(const BackendSpec& spec) const {
    return with_defaults(spec, find_engine(*runner_, spec.engine), runner_->device().clusters);
  }

  Symptom not_installed(const EngineFacts& engine) const {
    std::string how = fmt::format("`{}` adds it", engine.how_to_get);
    if (!runner_->address().is_local()) {
      how = engine.files.empty() ? "lib=PATH names a Python on the device that has it"
                                 : how_to_supply(engine);
    }
    return absent("not installed", fmt::format("-b {} is refused; {}", engine.name, how));
  }

  // Every build has its engine's first variant, but the others may be missing. Of those that only
  // the engine knows, some are for no model at all, as ONNX Runtime's provider for Azure is.
  Symptom run_if_present(const BackendSpec& spec, bool is_known) {
    std::optional<EngineIdentity> loaded;
    try {
      loaded = identify(*runner_, spec);
      list_->allow_more_time();
      return run_known_model(spec);
    } catch (const Error& error) {
      if (!is_refusal(error)) throw;
      if (!loaded) return lacking(spec.name(), error);
      if (loaded->adapter && loaded->adapter->software) {
        return lacking(spec.name(), engine_error("there is no GPU, and it does not take {} for one",
                                                 loaded->adapter->name));
      }
      if (is_known || !contains(error.message(), "took none of the model's operators")) throw;
      return absent("it takes none of the built-in model's operators",
                    "it has not been seen to work");
    }
  }

  Symptom run_known_model(const BackendSpec& asked) {
    const EngineFacts& engine = find_engine(*runner_, asked.engine);
    const BackendSpec spec = completed(asked);
    const CompileTarget target = compile_target(
        *runner_, spec, [&] { list_->on_progress("compiling for " + spec.name(), std::nullopt); });
    const Workload workload = open_workload(write_model_for(engine), {}, target);
    if (!can_take(engine, workload)) return only_loaded(identify(*runner_, spec));
    Plan plan;
    try {
      Notices notices;
      plan = make_plan(workload, engine, target, notices).plan;
    } catch (const Error& error) {
      if (!error.message().ends_with("which is not installed")) throw;
      return absent(error.message(), "it runs only compiled modules; " + error.hint());
    }
    const Interface interface = interface_of(workload);
    const Setup setup(*runner_, workload, interface, known_inputs(), std::nullopt);

    Worker worker(*runner_);
    LiveSession session(
        [&](protocol::Message request) {
          list_->allow_more_time();
          return worker.exchange(std::move(request));
        },
        {plan, setup.prepared_shapes}, setup.shared_inputs.message());
    for (int sample = 0; sample < kKnownSamples; ++sample) {
      const Tensors outputs = sample == 0 ? session.first_outputs() : session.next_outputs();
      if (const auto fault = fault_in(outputs, sample))
        return {Health::kFail, "wrong outputs: " + *fault};
    }
    // This worker has the engine loaded, which is slow on some devices.
    if (std::exchange(wants_variants_, false)) {
      for (std::string& variant : worker.ask(protocol::Identify{spec, true}).variants) {
        if (std::ranges::count(variants_, variant) == 0) variants_.push_back(std::move(variant));
      }
    }
    return described(session.opened().engines.front());
  }

  static Symptom described(const EngineIdentity& engine) {
    Symptom symptom = passed("right outputs, version " + engine.version);
    symptom.library = engine.library;
    if (const auto& adapter = engine.adapter) {
      symptom.detail += ", on " + adapter->name;
      if (adapter->software) symptom.detail += ", which is software and no GPU";
    }
    return symptom;
  }

  static Symptom only_loaded(const EngineIdentity& engine) {
    Symptom symptom = passed(fmt::format(
        "loads, version {}; not run, since it opens neither .tflite nor .onnx", engine.version));
    symptom.library = engine.library;
    return symptom;
  }

  std::string write_model_for(const EngineFacts& engine) {
    const bool as_tflite = engine.opens("tflite") && !engine.opens("onnx");
    const std::filesystem::path path = folder_.path() / (as_tflite ? "known.tflite" : "known.onnx");
    if (!exists(path))
      replace_file(path, as_tflite ? known_model::as_tflite() : known_model::as_onnx());
    return path;
  }

  Checklist* list_;
  Runner* runner_;
  TemporaryFolder folder_;
  std::vector<std::string> variants_;  // Of the engine that is being tried.
  bool wants_variants_ = false;
};

}  // namespace

void check_backends(Checklist& list, Runner& runner, std::span<const BackendSpec> named) {
  BackendTrials trials(list, runner);
  for (const BackendSpec& spec : named) trials.try_named(spec);
  if (!named.empty()) return;
  bool has_engine = false;
  for (const EngineFacts& engine : runner.engines()) has_engine |= trials.try_engine(engine);
  if (has_engine) return;
  list.attempt("engines", "add one, as the lines above say",
               [] { return Symptom{Health::kFail, "there is none, so nothing can be measured"}; });
}

}  // namespace nnlap
