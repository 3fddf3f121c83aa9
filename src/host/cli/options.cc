#include "host/cli/options.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "host/cli/model_values.h"
#include "host/cli/values.h"
#include "host/compat/tensor_arguments.h"

namespace nnlap {

CLI::Option* OptionGroup::value(const std::string& names, const std::string& placeholder,
                                const std::string& help,
                                const std::function<void(const std::string&)>& read) const {
  const std::string name(split(names, ',').back());
  const auto named_read = [name, read](const std::string& text) {
    in_context(name, [&] { read(text); });
  };
  return command_->add_option(names)
      ->description(help)
      ->each(named_read)
      ->type_name(placeholder)
      ->group(heading_);
}

CLI::Option* OptionGroup::text(const std::string& names, const std::string& placeholder,
                               const std::string& help, std::string& target) const {
  return value(names, placeholder, help,
               [&target](const std::string& text) { target = read_nonempty(text); });
}

CLI::Option* OptionGroup::list(const std::string& names, const std::string& placeholder,
                               const std::string& help, std::vector<std::string>& target) const {
  return value(names, placeholder, help,
               [&target](const std::string& text) { target.push_back(text); })
      ->take_all();
}

CLI::Option* OptionGroup::flag(const std::string& names, const std::string& help, bool& target,
                               bool when_given) const {
  return command_->add_flag_callback(
                     names, [&target, when_given] { target = when_given; }, help)
      ->group(heading_);
}

void add_model_options(CLI::App& command, ModelRequest& model) {
  const OptionGroup group(command, "Model");
  group.text("--signature", "NAME", "The entry point or function", model.signature);
  group.text("--name", "NAME", "What diff and report call it (default: its file's name)",
             model.name);
  group.list("--shape", "[INPUT=]SHAPE", "An input's shape, as in 0=1x3x224x224; A/B sweeps",
             model.shapes, read_shape_sweep);
  group.list("--dim", "NAME=SIZE", "A named free dimension, as in batch=4; 1/2/4 sweeps",
             model.dimensions, read_dimension_sweep);
}

void add_device_options(CLI::App& command, RunnerOptions& runner) {
  const OptionGroup group(command, "Device");
  group.value("-d,--device", "DEVICE", "local (default), adb[:SERIAL], ssh:HOST or cmd:COMMAND",
              [&](const auto& text) { runner.device = parse_device(text); });
  group.text("--device-folder", "FOLDER", "Where on the device to stage files",
             runner.device_folder);
}

void add_condition_options(CLI::App& command, RunRequest& request) {
  add_device_options(command, request.runner);
  const OptionGroup group(command, "Device");
  group.text("--cpus", "CPUS", "Pin to 4-7, 0xf0, big or little", request.runner.cpus);
  group.value("--cool-down", "DEGREES|off",
              "Wait until it is this cool (45 °C on Android, else 70)", [&](const auto& text) {
                request.cooling.on = lowercase(text) != "off";
                if (request.cooling.on) request.cooling.celsius = read_degrees(text);
              });
  group.value("--cool-down-limit", "SECONDS", "The longest to wait (default 120)",
              [&](const auto& text) { request.cooling.limit = read_seconds(text); });
  group.flag("--fixed-performance", "Hold Android's clocks at a fixed level meanwhile",
             request.runner.fixed_performance);
}

void add_memory_option(CLI::App& command, RunRequest& request) {
  OptionGroup(command, "Device")
      .value("--memory-limit", "SIZE",
             "The most that all workers may hold at once, as in 800M or 2G",
             [&](const auto& text) { request.memory_limit_kb = read_memory_limit_kb(text); });
}

void add_input_options(CLI::App& command, RunRequest& request, PendingArguments& pending) {
  InputRequest& inputs = request.inputs;
  const OptionGroup group(command, "Inputs");
  group.list("-i,--input", "[INPUT=]VALUE",
             "A literal such as '2x2xi32=1 2 3 4', or @FILE or @FOLDER", inputs.values,
             compat::read_tensor_request);
  group.value("--seed", "N", "For generated inputs (default 0)",
              [&](const auto& text) { inputs.seed = read_seed(text); });
  group.list("--feed", "OUTPUT=INPUT", "Carry an output into the next run; * matches any text",
             inputs.feeds, read_feed);
  group.value("--steps", "N", "Runs in each fed sequence (default 64, or the number of samples)",
              [&](const auto& text) { inputs.steps = read_count(text, 1, kMostSteps); });
  group
      .list("--reshape", "[[INPUT=]SHAPE]", "Set the shapes after preparing, not before",
            pending.after_reshape)
      ->expected(0, 1);
  command.final_callback([&] { request.reshape = command.count("--reshape") > 0; });

  ImageOptions& image = inputs.image;
  const OptionGroup images(command, "Images");
  images.value("--image-layout", "nhwc|nchw", "By default, told from the input's shape",
               [&](const auto& text) { image.layout = read_layout(text); });
  images.value("--image-mean", "M[,M,M]", "Subtracted from each pixel, which runs from 0 to 255",
               [&](const auto& text) { image.mean = read_reals(text); });
  images.value("--image-scale", "S[,S,S]", "Multiplies it afterwards; 1/127.5 is understood",
               [&](const auto& text) { image.scale = read_reals(text); });
  images.flag("--image-bgr", "Put blue first", image.blue_first);
}

void add_timing_options(CLI::App& command, RunRequest& request) {
  TimingRequest& timing = request.timing;
  const OptionGroup group(command, "Timing");
  group.value("--runs", "N", "Timed runs (default: until the median is steady, or 10 s)",
              [&](const auto& text) { timing.runs = read_count(text, 1, kMostRuns); });
  group.value("--time", "SECONDS", "Time to measure for; with --runs, whichever comes first",
              [&](const auto& text) { timing.time = read_seconds(text); });
  group.value("--warmup", "N", "Untimed runs after the first (default: until times settle)",
              [&](const auto& text) { timing.warmup = read_count(text, 0, kMostRuns); });
  add_timeout_option(command, request.runner);
}

void add_timeout_option(CLI::App& command, RunnerOptions& runner) {
  OptionGroup(command, "Timing")
      .value("--timeout", "SECONDS", "Give up on an engine that is silent this long (default 600)",
             [&](const auto& text) { runner.timeout = read_seconds(text); });
}

void add_scenario_options(CLI::App& command, Scenario& scenario) {
  const OptionGroup group(command, "Ways of running");
  group.value("--rate", "HZ", "Start runs at this rate; times include any lateness",
              [&](const auto& text) { scenario.rate = read_rate(text); });
  group
      .value("--delay", "SECONDS", "Idle this long between runs",
             [&](const auto& text) { scenario.delay = read_seconds(text); })
      ->excludes("--rate");
  group
      .value("--streams", "N", "Keep N inputs in flight, for throughput",
             [&](const auto& text) { scenario.streams = read_count(text, 1, kMostStreams); })
      ->excludes("--rate", "--delay");
  group
      .value("--sustained", "SECONDS", "Run this long, and show the drift; 5m is understood",
             [&](const auto& text) { scenario.sustained = read_seconds(text); })
      ->excludes("--runs", "--time");
  group.flag("--cold-start", "Time fresh processes, up to their first result", scenario.cold_start)
      ->excludes("--rate", "--delay", "--streams", "--sustained", "--warmup");
}

void add_check_options(CLI::App& command, OutputRequest& outputs) {
  const OptionGroup checks(command, "Checks");
  checks.list("--expect", "[OUTPUT=]VALUE", "What an output should be; a mismatch exits with 1",
              outputs.expected, compat::read_tensor_request);
  checks.value("--atol", "X", "Absolute tolerance for --expect (1e-5 for f32, 0 for integers)",
               [&](const auto& text) { outputs.absolute_tolerance = read_tolerance(text); });
  checks.value("--rtol", "X", "Relative tolerance for --expect (1e-3 for f32, 0 for integers)",
               [&](const auto& text) { outputs.relative_tolerance = read_tolerance(text); });
  checks.value("--tolerance", "X", "The relative error that the check allows, as in 0.01 or 1%",
               [&](const auto& text) {
                 outputs.tolerance =
                     text.ends_with('%') ? read_percent(text) / 100 : read_tolerance(text);
               });
  checks.value("--check-time", "SECONDS",
               "Time to check given samples for, on each backend (default 30)",
               [&](const auto& text) { outputs.check_time = read_seconds(text); });
  checks
      .flag("--no-check", "Do not check the outputs against a second backend", outputs.check, false)
      ->excludes("--tolerance", "--check-time");
}

void add_accuracy_options(CLI::App& command, AccuracyRequest& accuracy) {
  const OptionGroup group(command, "Accuracy");
  group.value("--labels", "folders|FILE", "Each sample's class, by its subfolder or from a file",
              [&](const auto& text) {
                accuracy.labels = text == "folders" ? LabelSource(ClassFolders{})
                                                    : std::filesystem::path(read_nonempty(text));
              });
  group.value("--score", "COMMAND", "Gets a folder of outputs, and prints a score from 0 to 1",
              [&](const auto& text) { accuracy.score_command = read_nonempty(trim(text)); });
  const std::array limits{
      group.value("--max-drop", "X", "The accuracy that may be lost, as in 0.01 or 1%",
                  [&](const auto& text) { accuracy.max_drop = read_max_drop(text); }),
      group.value("--min-cosine", "X", "The least mean cosine to the original, as in 0.99",
                  [&](const auto& text) { accuracy.min_cosine = read_min_cosine(text); })};
  if (CLI::Option* const no_check = command.get_option_no_throw("--no-check")) {
    for (CLI::Option* const limit : limits) limit->excludes(no_check);
  }
}

void refuse_fed_accuracy(const RunRequest& request) {
  if (!request.outputs.accuracy.is_asked() || request.inputs.feeds.empty()) return;
  throw usage_error("accuracy is measured on each sample by itself, and --feed chains them")
      .with_hint("give the fed inputs in each sample, or hold the sequence to --expect");
}

void add_report_options(CLI::App& command, ReportFiles& reports) {
  const OptionGroup group(command, "Output");
  group.text("--html", "FILE", "Write a page with charts, which works offline", reports.html);
  group.text("--csv", "FILE", "Write a row for each result", reports.csv);
  group.text("--markdown", "FILE", "Write the conclusion and a table", reports.markdown);
}

void add_record_options(CLI::App& command, Records& records) {
  add_report_options(command, records.reports);
  const OptionGroup group(command, "Output");
  group.text("--log", "FILE", "Keep what the engines printed", records.log);
  group.text("--dot", "FILE", "Draw the graph, coloured by backend, for Graphviz", records.dot);
  group.flag("-v,--verbose", "Show each run's time", records.verbose);

  const OptionGroup traces(command, "Traces");
  traces.text("--trace", "FILE", "Write Chrome trace JSON, for Perfetto", records.trace);
  traces.value("--trace-limit", "N", "The most runs and operators to trace (default 1000000)",
               [&](const auto& text) { records.trace_limit = read_count(text, 0, kMostRuns); });
  traces.flag("--tracy", "Stream the trace to a Tracy capture on this machine", records.tracy);
  traces
      .text("--tracy-lib", "PATH", "The libTracyClient.so of your capture's version",
            records.tracy_library)
      ->needs("--tracy");
  traces
      .value("--tracy-wait", "SECONDS", "How long to wait for the capture (default 30)",
             [&](const auto& text) { records.tracy_wait = read_seconds(text); })
      ->needs("--tracy");
}

void add_placing_options(CLI::App& command, PlacingRequest& placing, PendingArguments& pending) {
  const OptionGroup group(command, "Several backends");
  group.list("--place", "OPERATORS=SPEC",
             "By type, name, pattern or index, as in CONV_2D=openvino or 0-12=ort", placing.rules,
             read_place_rule);
  group
      .value("--executor", "linear|dataflow|parallel|pipeline",
             "The first is the default; a/b sweeps",
             [&](const auto& text) {
               for (const std::string_view name : tokens(text, "/,"))
                 placing.executors.push_back(parse_executor(name));
               if (placing.executors.empty()) parse_executor(text);
             })
      ->take_all();
  group.list("--plan", "FILE", "Run by a plan from `nnlap plan` or --save-plan", pending.plans);
  group.flag("--trust-plan", "Let its backends have lib=, ops= and set.KEY=", pending.trust_plans)
      ->needs("--plan");
}

}  // namespace nnlap
