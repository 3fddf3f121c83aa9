#include "host/compat/benchmark_model.h"

#include <algorithm>
#include <cmath>

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/plan/litert_interpreter.h"
#include "host/compat/measuring.h"
#include "host/compat/tflite_flags.h"
#include "host/compat/tflite_report.h"
#include "host/files/clashes.h"
#include "host/files/requests.h"
#include "host/inputs/ports.h"
#include "host/report/terminal/console.h"

namespace nnlap::compat {
namespace {

// benchmark_model's warm-up, and then its timed runs, each go on until both minimums are met or the
// maximum passes.
class Stints {
 public:
  Stints(Flags& flags, const Scenario& scenario)
      : scenario_(scenario),
        warmup_{flags.take_integer("warmup_runs", -1).value_or(1),
                flags.take_real("warmup_min_secs", -1).value_or(0.5)},
        timed_{flags.take_integer("num_runs", -1).value_or(50),
               flags.take_real("min_secs", -1).value_or(1)},
        most_seconds_(flags.take_real("max_secs", 0).value_or(150)) {}

  // True once it has enough.
  bool add(Nanoseconds time) {
    if (is_over(timed_) && !timed_.times.empty()) return true;
    Stint& stint = is_over(warmup_) ? timed_ : warmup_;
    stint.times.push_back(static_cast<double>(time));
    stint.seconds += to_seconds(
        static_cast<double>(std::max(time + scenario_.delay.value_or(0), scenario_.period())));
    return &stint == &timed_ && is_over(timed_);
  }

  const std::vector<double>& warmup() const { return warmup_.times; }
  const std::vector<double>& timed() const { return timed_.times; }

 private:
  struct Stint {
    std::int64_t least_runs;
    double least_seconds;
    std::vector<double> times;
    double seconds = 0;
  };

  bool is_over(const Stint& stint) const {
    return (std::ssize(stint.times) >= stint.least_runs && stint.seconds >= stint.least_seconds) ||
           stint.seconds > most_seconds_;
  }

  Scenario scenario_;
  Stint warmup_;
  Stint timed_;
  double most_seconds_;
};

Scenario read_pace(Flags& flags) {
  Scenario scenario;
  if (const double rate = flags.take_real("run_frequency", -1).value_or(-1); rate > 0)
    scenario.rate = rate;
  if (const double delay = flags.take_real("run_delay", -1).value_or(-1);
      delay > 0 && !scenario.rate)
    scenario.delay = std::llround(delay * kSecond);
  return scenario;
}

void read_layers(Flags& flags, RunRequest& request, StandIns& stand_ins) {
  const std::string layers = flags.take({"input_layer"}).value_or("");
  const std::string shapes = flags.take({"input_layer_shape"}).value_or("");
  const auto names = tokens(layers, ",");
  const auto sizes = tokens(shapes, ":");
  if (names.size() != sizes.size())
    throw BadFlag(usage_error("--input_layer has {} names, but --input_layer_shape has {} shapes",
                              names.size(), sizes.size()));
  const Workload workload = open_model(request);
  // benchmark_model knows an input by its tensor's name, where nnlap goes by the signature's.
  const auto port_of = [&](std::string_view name) {
    const auto& [model, signature] = workload.parts.front();
    const std::vector<ValueId>& inputs = model.subgraphs[signature.subgraph].inputs;
    const auto found = std::ranges::find(
        inputs, name, [&](ValueId id) { return std::string_view(model.values[id].spec.name); });
    return found == inputs.end() ? Ports{Side::kInput, signature.inputs}.require(name)
                                 : static_cast<std::size_t>(found - inputs.begin());
  };
  for (std::size_t i = 0; i < names.size(); ++i)
    set_shape(request, workload, port_of(trim(names[i])), parse_shape(sizes[i]),
              request.model.shapes);

  const std::string files = flags.take({"input_layer_value_files"}).value_or("");
  for (const std::string_view entry : tokens(files, ",")) {
    const std::size_t colon = entry.rfind(':');
    if (colon == std::string_view::npos)
      throw BadFlag(usage_error("--input_layer_value_files: '{}' is not NAME:FILE", entry));
    std::string name(entry.substr(0, colon));
    for (std::size_t at = 0; (at = name.find("::", at)) != std::string::npos;) name.erase(++at, 1);
    const PortSelector port = PortSelector::at(port_of(name));
    request.inputs.values.push_back(TensorRequest::to(
        port, stand_ins.for_reading(std::string(entry.substr(colon + 1)), ".bin")));
  }
  const auto dump = flags.take({"output_filepath"});
  for (std::size_t i = 0; dump && i < workload.wiring.outputs.size(); ++i)
    request.outputs.dumps.push_back(stand_ins.for_writing("--output_filepath", *dump, ".bin"));
}

// `backend` becomes the one that was measured.
Result measure_as_the_tool_would(const RunRequest& request, BackendSpec& backend) {
  try {
    return measure(request, backend);
  } catch (const Error& error) {
    if (backend.variant == "gpu" && backend.precision && error.fault() == Fault::kEngine) {
      backend.precision.reset();  // On the GPU f16 is allowed, not demanded.
    } else if (has_interpreter_twin(backend) && is_compiled_model_failure(error)) {
      backend = interpreter_twin(backend);  // The tool itself runs on the Interpreter.
    } else {
      throw;
    }
    return measure(request, backend);
  }
}

// The flag makes the builtin kernels keep their packed weights, for which nnlap has no switch.
void warn_of_caching(const Result& result) {
  const auto& delegation = result.backend.settings->delegation;
  if (!delegation || delegation->delegated < delegation->operators)
    warn("--use_caching was not applied to the operators that fell back to the builtin kernels");
}

struct ProfileFlags {
  bool enabled = false;
  TableStyle style = TableStyle::kText;
  std::string file_flag = "op_profiling_output_file";
  std::optional<std::string> file;
};

ProfileFlags read_profile_flags(Flags& flags) {
  ProfileFlags profile{.enabled = flags.take_switch("enable_op_profiling").value_or(false)};
  profile.file = flags.take({profile.file_flag});
  const std::string mode = flags.take({"op_profiling_output_mode"}).value_or("stdout");
  if (mode != "stdout" && mode != "csv")
    throw BadFlag(usage_error("nnlap cannot honour --op_profiling_output_mode={}", mode)
                      .with_hint("it writes stdout and csv"));
  if (mode == "csv") profile.style = TableStyle::kCsv;
  if (const auto csv = flags.take({"profiling_output_csv_file"}))
    profile = {profile.enabled, TableStyle::kCsv, "profiling_output_csv_file", csv};
  return profile;
}

void require_delegate(const Result& result, bool fully) {
  if (result.notices.has(WarningCode::kSoftwareAdapter))
    throw engine_error("--use_gpu finds only a software adapter, whose time would be the CPU's");
  const auto& delegation = result.backend.settings->delegation;
  if (fully && (!delegation || delegation->delegated < delegation->operators))
    throw engine_error("--require_full_delegation: some operators were not delegated");
}

}  // namespace

void run_benchmark_model(const Call& call) {
  Flags flags = Flags::of_google_style(call.arguments);
  if (flags.take_switch("help").value_or(false)) {
    write_to_stdout(
        "Usage: benchmark_model --graph=FILE [FLAGS]\n\nThis is nnlap, under that tool's name. "
        "docs/drop-in.md has the flags.\n");
    return;
  }
  const auto graph = flags.take({"graph"});
  if (!graph) throw BadFlag(usage_error("no model is named").with_hint("give --graph=FILE"));
  RunRequest request = make_request(*graph);
  request.model.signature = flags.take({"signature_to_run_for"}).value_or("");
  request.inputs.one_sample = true;
  request.scenario = read_pace(flags);
  request.runner.timeout +=
      2 * std::max(request.scenario.period(), request.scenario.delay.value_or(0));
  BackendSpec backend = read_tflite_backend(flags);
  StandIns stand_ins;
  read_layers(flags, request, stand_ins);
  Stints stints(flags, request.scenario);
  const bool fully = flags.take_switch("require_full_delegation").value_or(false);
  const bool peak = flags.take_switch("report_peak_memory_footprint").value_or(false);
  const ProfileFlags profiling = read_profile_flags(flags);
  if (flags.take_switch("verbose").value_or(false)) show_engine_logs(request);
  const bool caching = flags.take_switch("use_caching").value_or(false);
  if (caching && backend.variant == "builtin")
    throw BadFlag(usage_error("nnlap cannot honour --use_caching with --use_xnnpack=false"));
  finish_tflite_flags(flags);
  Footprint footprint = footprint_of(request, flags);
  stand_ins.add_paths(footprint);
  footprint.writes("--" + profiling.file_flag, profiling.file.value_or(""));
  add_paths(footprint, backend);
  refuse_clashes(footprint);

  // The first run's time is not known until afterwards, so this goes on a little longer than
  // needed.
  request.timing = {.warmup = 0, .is_last = [ahead = stints](Nanoseconds time) mutable {
                      return ahead.add(time);
                    }};
  const Result result = measure_as_the_tool_would(request, backend);
  require_delegate(result, fully);
  if (caching) warn_of_caching(result);
  stand_ins.deliver();
  for (const Nanoseconds time : every_run(result)) stints.add(time);
  write_to_stdout(tflite_summary(result, stints.warmup(), stints.timed(), peak));
  if (!profiling.enabled) return;

  request.timing = {.runs = std::ssize(stints.timed())};
  request.scenario = {};
  request.outputs.check = false;
  const std::string tables =
      tflite_profile(*profile(request, backend, nullptr).profile, profiling.style);
  profiling.file ? replace_file(*profiling.file, tables) : write_to_stdout(tables);
}

}  // namespace nnlap::compat
