#include "host/compat/one_runners.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "core/base/atomic_file.h"
#include "core/base/version.h"
#include "core/plan/json_fields.h"
#include "host/compat/measuring.h"
#include "host/compat/one_quantization.h"
#include "host/compat/one_report.h"
#include "host/compat/one_session.h"
#include "host/files/clashes.h"
#include "host/report/terminal/console.h"
#include "host/report/text/escapes.h"

namespace nnlap::compat {
namespace {

namespace fs = std::filesystem;

// Some are known only so that they can be refused by name.
constexpr auto kOneFlags = std::to_array<Flags::Known>({
    {"help", 'h', true},
    {"version", 0, true},
    {"nnpackage"},
    {"modelfile"},
    {"tflite"},
    {"num_runs", 'r'},
    {"warmup_runs", 'w'},
    {"run_delay", 't'},
    {"t"},
    {"mem_poll", 'm', true},
    {"gpumem_poll", 'g', true},
    {"write_report", 'p', true},
    {"verbose_level", 'v'},
    {"load", 'l'},
    {"dump", 'd'},
    {"load:raw"},
    {"dump:raw"},
    {"dump_input:raw"},
    {"shape_prepare"},
    {"shape_run"},
    {"output_sizes"},
    {"output_shape"},
    {"signature"},
    {"fixed_input", 0, true},
    {"force_float", 0, true},
    {"quantize", 'q'},
    {"qpath"},
    {"minmax_runs"},
    {"codegen", 'c'},
    {"cpath"},
});

constexpr std::string_view kOneUsage = R"(Usage: {} [FLAGS] MODEL

This is nnlap, under that tool's name. docs/drop-in.md has the flags and the environment.
)";

// [0, VALUE, 2, VALUE], by tensor.
template <typename Read>
auto read_indexed(std::string_view flag, const std::string& text, const Read& read) {
  using json_fields::Json;
  try {
    const Json array = json_fields::parse(text);
    if (!array.is_array() || array.size() % 2 != 0)
      throw usage_error("it must be a JSON array of indices, each followed by its value");
    std::map<std::size_t, decltype(read(array))> values;
    for (std::size_t i = 0; i < array.size(); i += 2)
      values[json_fields::count_in(array[i])] = read(array[i + 1]);
    return values;
  } catch (const Error& error) {
    throw BadFlag(error.with_context(fmt::format("--{}", flag)));
  }
}

// "h5" takes the shapes from the loaded file, as nnlap does anyway.
std::map<std::size_t, Shape> read_shapes(std::string_view flag,
                                         const std::optional<std::string>& text) {
  if (!text || lowercase(*text) == "h5") return {};
  return read_indexed(flag, *text, [](const json_fields::Json& array) {
    const std::vector<std::size_t> sizes = json_fields::list_of(json_fields::count_in)(array);
    return Shape(sizes.begin(), sizes.end());
  });
}

class OneRunner {
 public:
  explicit OneRunner(const Call& call)
      : tool_(call.tool), flags_(Flags::of_gnu_style(call.arguments, kOneFlags)) {}

  // True if that was all that was asked.
  bool answer_about_itself() {
    if (flags_.take_switch("help").value_or(false)) {
      write_to_stdout(fmt::format(kOneUsage, tool_));
      return true;
    }
    if (!flags_.take_switch("version").value_or(false)) return false;
    write_to_stdout(fmt::format("{} (nnfw runtime: v{})\n",
                                tool_ == "nnpackage_run" ? "nnpkg_run" : tool_, kVersion));
    note("this is nnlap, and that is its version");
    return true;
  }

  void read_runs(std::int64_t usual_runs) {
    std::vector<std::string> paths = flags_.take_words();
    std::ranges::move(flags_.take_all({"nnpackage", "modelfile", "tflite"}),
                      std::back_inserter(paths));
    if (paths.size() != 1) throw BadFlag(usage_error("name one model or package"));
    if (!fs::exists(paths.front())) throw BadFlag(usage_error("there is no {}", paths.front()));
    request_ = make_request(paths.front());

    runs_ = flags_.take_integer("num_runs", 1).value_or(usual_runs);
    with_memory_ = flags_.take_switch("mem_poll").value_or(false);
    with_gpu_memory_ = flags_.take_switch("gpumem_poll").value_or(false);
    warmups_ = std::max<std::int64_t>(flags_.take_integer("warmup_runs", 0).value_or(0),
                                      with_memory_ ? 1 : 0);
    writes_csv_ = flags_.take_switch("write_report").value_or(false);
    verbose_ = flags_.take_integer("verbose_level", 0).value_or(0) > 0;
    request_.timing = {.runs = std::max<std::int64_t>(1, warmups_ + runs_ - 1), .warmup = 0};
    const std::int64_t delay =
        std::max(flags_.take_integer("run_delay", -1), flags_.take_integer("t", -1)).value_or(-1);
    if (delay > 0) request_.scenario.delay = delay * 1000;
    request_.runner.timeout += 2 * request_.scenario.delay.value_or(0);
  }

  void read_tensors() {
    request_.model.signature = flags_.take({"signature"}).value_or("");
    first_shapes_ = read_shapes("shape_prepare", flags_.take({"shape_prepare"}));
    const auto later = flags_.take({"shape_run"});
    request_.reshape = later.has_value();
    later_shapes_ = read_shapes("shape_run", later);
    if (const auto sizes = flags_.take({"output_sizes"}))
      output_sizes_ = read_indexed("output_sizes", *sizes, json_fields::count_in);
    // Only the later runner draws new inputs for each run.
    request_.inputs.one_sample = flags_.take_switch("fixed_input").value_or(tool_ != "onert_run");
    for (const char* name : {"load", "dump", "load:raw", "dump:raw", "dump_input:raw"}) {
      if (const auto path = flags_.take({name})) files_[name] = *path;
    }
    quantization_ = OneQuantization::take(flags_);
  }

  void run(bool with_settings) {
    flags_.allow_only("force_float", {"0", "false"});
    flags_.allow_only("minmax_runs", {"0"});
    flags_.finish();
    const Workload workload = open_model(request_);
    for (const auto& [input, shape] : first_shapes_)
      set_shape(request_, workload, input, shape, request_.model.shapes);
    for (const auto& [input, shape] : later_shapes_)
      set_shape(request_, workload, input, shape, request_.later_shapes);
    name_files(workload);
    if (!with_settings && OneSettings(workload).has_any())
      warn("without USE_NNAPI=1, BACKENDS and onert's other settings do not apply");
    const bool is_ones =
        workload.format != "onnx" && workload.parts.front().model.format != ModelFormat::kVmfb;
    const OneSettings settings = with_settings ? OneSettings(workload) : OneSettings();
    Footprint footprint = footprint_of(request_, flags_);
    stand_ins_.add_paths(footprint);
    OneSession::add_scheduler_paths(footprint, settings);
    OneSession::add_record_paths(footprint, settings);
    refuse_clashes(footprint);
    RunRequest measured = request_;
    if (quantization_) measured.model.path = quantization_->write(request_, workload, footprint);
    const OneSession session(measured, quantization_ ? open_model(measured) : workload, settings,
                             is_ones ? "cpu" : "");
    if (writes_csv_) {
      // The report's name is known only once the backends are.
      footprint.writes("--write_report", csv_name(session.backend_names()));
      refuse_clashes(footprint);
    }
    const Result result = session.measure();
    check_output_sizes(result);
    const OneReport report(result, warmups_, runs_, with_memory_, with_gpu_memory_);
    stand_ins_.deliver();
    for (const std::string& path : raw_dumps_)
      write_to_stderr(printable(path) + " is generated.\n");
    if (writes_csv_) write_csv(report, session.backend_names());
    if (tool_ == "onert_run")
      write_to_stdout(fmt::format("{} Filename {}\n", workload.package ? "Package" : "Model",
                                  printable(workload.path)));
    write_to_stdout((verbose_ ? report.each_run() : "") + report.block());
  }

 private:
  void name_files(const Workload& workload) {
    std::vector<TensorRequest>& values = request_.inputs.values;
    const std::size_t inputs = workload.wiring.inputs.size();
    if (files_.contains("load:raw")) {
      for (std::size_t i = 0; i < inputs; ++i)
        values.push_back(TensorRequest::to_any(
            stand_ins_.for_reading(fmt::format("{}.{}", files_["load:raw"], i), ".bin")));
    } else if (files_.contains("load")) {
      values.push_back(TensorRequest::to_any(stand_ins_.for_reading(files_["load"], ".h5")));
    }
    if (files_.contains("dump"))
      request_.outputs.dumps.push_back(stand_ins_.for_writing("--dump", files_["dump"], ".h5"));
    const auto dump_raw = [&](const char* flag, std::size_t count,
                              std::vector<DumpRequest>& dumps) {
      for (std::size_t i = 0; i < count && files_.contains(flag); ++i)
        dumps.push_back(stand_ins_.for_writing(
            fmt::format("--{}", flag),
            raw_dumps_.emplace_back(fmt::format("{}.{}", files_[flag], i)), ".bin"));
    };
    dump_raw("dump_input:raw", inputs, request_.input_dumps);
    dump_raw("dump:raw", workload.wiring.outputs.size(), request_.outputs.dumps);
  }

  void check_output_sizes(const Result& result) const {
    for (const auto& [index, bytes] : output_sizes_) {
      if (index >= result.outputs.size())
        throw usage_error("--output_sizes: the model has no output {}", index);
      const TensorRecord& output = result.outputs[index];
      if (const std::size_t needed = byte_size(output.type, output.shape); needed > bytes)
        throw usage_error("--output_sizes gives output {} {} bytes, but it needs {}", index, bytes,
                          needed);
    }
  }

  std::string model_name() const { return fs::canonical(request_.model.path).filename(); }

  std::string csv_name(const std::string& backend) const {
    std::string name = fmt::format("{}-{}-{}.csv", tool_, model_name(), backend);
    std::ranges::replace(name, '/', '_');
    return name;
  }

  void write_csv(const OneReport& report, const std::string& backend) const {
    const std::string name = csv_name(backend);
    replace_file(name, report.csv(model_name(), backend));
    if (backend != read_variable("BACKENDS").value_or(backend))
      note(fmt::format("the report is {}, after the backends that ran", name));
  }

  std::string tool_;
  Flags flags_;
  RunRequest request_;
  std::int64_t runs_ = 1;
  std::int64_t warmups_ = 0;
  bool with_memory_ = false;
  bool with_gpu_memory_ = false;
  bool writes_csv_ = false;
  bool verbose_ = false;
  std::map<std::size_t, Shape> first_shapes_;
  std::map<std::size_t, Shape> later_shapes_;
  std::map<std::size_t, std::size_t> output_sizes_;
  std::map<std::string, std::string> files_;  // By flag.
  std::vector<std::string> raw_dumps_;
  std::optional<OneQuantization> quantization_;
  StandIns stand_ins_;
};

}  // namespace

void run_one_runner(const Call& call) {
  OneRunner runner(call);
  if (runner.answer_about_itself()) return;
  runner.read_runs(1);
  runner.read_tensors();
  runner.run(true);
}

void run_tflite_runner(const Call& call) {
  OneRunner runner(call);
  if (runner.answer_about_itself()) return;
  const std::string count = read_variable("COUNT").value_or("1");
  if (parse_integer(count).value_or(0) < 1)
    throw BadFlag(usage_error("COUNT must be a whole number from 1 up, not '{}'", count));
  runner.read_runs(*parse_integer(count));
  const std::string nnapi = read_variable("USE_NNAPI").value_or("0");
  if (nnapi != "0" && nnapi != "1")
    throw BadFlag(usage_error("USE_NNAPI must be 0 or 1, not '{}'", nnapi));
  runner.run(nnapi == "1");
}

}  // namespace nnlap::compat
