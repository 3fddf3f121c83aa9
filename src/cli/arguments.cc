#include "cli/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/values.h"

namespace nnlap {
namespace {

// Adds options under one heading of a command's help.
class Group {
 public:
  Group(CLI::App& command, std::string heading)
      : command_(&command), heading_(std::move(heading)) {}

  // `read` takes the option's text. Its errors gain the option's name.
  CLI::Option* value(const std::string& names, const std::string& placeholder,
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

  CLI::Option* text(const std::string& names, const std::string& placeholder,
                    const std::string& help, std::string& target) const {
    return value(names, placeholder, help,
                 [&target](const std::string& text) { target = read_nonempty(text); });
  }

  // May be repeated, with one value each time.
  CLI::Option* list(const std::string& names, const std::string& placeholder,
                    const std::string& help, std::vector<std::string>& target) const {
    return value(names, placeholder, help,
                 [&target](const std::string& text) { target.push_back(text); })
        ->take_all();
  }

  void flag(const std::string& names, const std::string& help, bool& target,
            bool when_given = true) const {
    command_->add_flag_callback(
                names, [&target, when_given] { target = when_given; }, help)
        ->group(heading_);
  }

 private:
  CLI::App* command_;
  std::string heading_;
};

void add_model_options(CLI::App& command, ModelRequest& model) {
  command.add_option("MODEL", model.path, ".tflite, .onnx, .circle, .vmfb, .mlir, or an nnpackage")
      ->type_name("");
  const Group group(command, "Model");
  group.text("--signature", "NAME", "The entry point or function", model.signature);
  group.list("--shape", "[INPUT=]SHAPE", "An input's shape, as in 0=1x3x224x224; A/B sweeps",
             model.shapes);
  group.list("--dim", "NAME=SIZE", "A named free dimension, as in batch=4; 1/2/4 sweeps",
             model.dimensions);
}

void add_json_option(CLI::App& command, Arguments& arguments) {
  Group(command, "Output")
      .text("--json", "FILE", "Write the result as JSON; - puts it alone on stdout",
            arguments.json);
}

void add_backend_options(CLI::App& command, RunRequest& request) {
  const Group group(command, "Backend");
  group.value("-b,--backend", "SPEC",
              "ENGINE[:VARIANT][,threads=N|all][,precision=P][,lib=PATH][,set.KEY=VALUE]",
              [&](const auto& text) { request.backend = parse_backend_spec(text); });
  group.value("-d,--device", "DEVICE", "Where to measure: local", read_device);
  group.text("--cpus", "CPUS", "Pin to 4-7, 0xf0, big or little", request.runner.cpus);
}

void add_input_options(CLI::App& command, RunRequest& request) {
  InputRequest& inputs = request.inputs;
  const Group group(command, "Inputs");
  group.list("-i,--input", "[INPUT=]VALUE",
             "A literal such as '2x2xi32=1 2 3 4', or @FILE or @FOLDER", inputs.values);
  group.value("--seed", "N", "For generated inputs (default 0)",
              [&](const auto& text) { inputs.seed = read_seed(text); });
  group.list("--feed", "OUTPUT=INPUT", "Carry an output into the next run; * matches any text",
             inputs.feeds);
  group.value("--steps", "N", "Runs in each fed sequence (default 64, or the number of samples)",
              [&](const auto& text) { inputs.steps = read_count(text, 1, kMostSteps); });
  group
      .list("--reshape", "[[INPUT=]SHAPE]", "Set the shapes after preparing, not before",
            request.later_shapes)
      ->expected(0, 1);
  group.list("--dump-inputs", "[INPUT=]FILE", "Save the inputs; FOLDER/ saves every sample",
             request.input_dumps);

  ImageOptions& image = inputs.image;
  const Group images(command, "Images");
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
  const Group group(command, "Timing");
  group.value("--runs", "N", "Timed runs (default: until the median is steady, or 10 s)",
              [&](const auto& text) { timing.runs = read_count(text, 1, kMostRuns); });
  group.value("--time", "SECONDS", "Time to measure for; with --runs, whichever comes first",
              [&](const auto& text) { timing.time = read_seconds(text); });
  group.value("--warmup", "N", "Untimed runs after the first (default: until times settle)",
              [&](const auto& text) { timing.warmup = read_count(text, 0, kMostRuns); });
  group.value("--timeout", "SECONDS", "Give up on an engine that is silent this long (default 600)",
              [&](const auto& text) { request.runner.timeout = read_seconds(text); });
}

void add_output_options(CLI::App& command, RunCommand& run) {
  OutputRequest& outputs = run.request.outputs;
  const Group checks(command, "Checks");
  checks.list("--expect", "[OUTPUT=]VALUE", "What an output should be; a mismatch exits with 1",
              outputs.expected);
  checks.value("--atol", "X", "Absolute tolerance for --expect (1e-5 for f32, 0 for integers)",
               [&](const auto& text) { outputs.absolute_tolerance = read_tolerance(text); });
  checks.value("--rtol", "X", "Relative tolerance for --expect (1e-3 for f32, 0 for integers)",
               [&](const auto& text) { outputs.relative_tolerance = read_tolerance(text); });
  checks.flag("--no-check", "Do not check the outputs against a second backend", outputs.check,
              false);

  const Group group(command, "Output");
  group.list("--dump", "[OUTPUT=]FILE", "Save the outputs: .npy .npz .h5 .pb .bin .txt, or FOLDER/",
             outputs.dumps);
  group.text("--log", "FILE", "Keep what the engines printed", run.log);
  group.flag("-v,--verbose", "Show each run's time", run.verbose);
}

// --reshape takes a value only if one follows, so it may have taken the model's path.
void settle_reshape(RunRequest& request) {
  std::vector<std::string>& shapes = request.later_shapes;
  request.reshape = !shapes.empty();
  std::erase(shapes, "");
  const auto path = std::ranges::find_if_not(shapes, looks_like_shapes);
  if (request.model.path.empty() && path != shapes.end()) {
    request.model.path = *path;
    shapes.erase(path);
  }
}

// A slip such as `--json model.onnx` must not cost the user their model.
void protect_model(const ModelRequest& model, std::vector<std::string> written) {
  for (std::string& path : written) {
    path.erase(0, path.find_last_of("=@") + 1);
    std::error_code absent;
    if (std::filesystem::equivalent(path, model.path, absent))
      throw usage_error("{} is the model, and would be overwritten", path);
  }
}

void require_model(const ModelRequest& model, std::string_view command) {
  if (!model.path.empty()) return;
  throw usage_error("no model is named")
      .with_hint(fmt::format("as in `nnlap {} model.tflite`", command));
}

}  // namespace

Arguments parse_arguments(int count, const char* const* values) {
  CLI::App app("How fast a neural network runs, on the engines that people ship.", "nnlap");
  app.set_version_flag("--version", fmt::format("nnlap {}", kVersion));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);

  Arguments arguments;
  RunCommand run;
  CLI::App& run_command = *app.add_subcommand("run", "Measure a model on one backend");
  add_model_options(run_command, run.request.model);
  add_backend_options(run_command, run.request);
  add_input_options(run_command, run.request);
  add_timing_options(run_command, run.request);
  add_output_options(run_command, run);

  InspectCommand inspect;
  CLI::App& inspect_command = *app.add_subcommand("inspect", "Show what is in a model");
  add_model_options(inspect_command, inspect.model);

  CLI::App& backends_command =
      *app.add_subcommand("backends", "List the backends, and how to get any that is missing");
  for (CLI::App* command : {&run_command, &inspect_command, &backends_command})
    add_json_option(*command, arguments);

  try {
    app.parse(count, values);
  } catch (const CLI::CallForVersion& version) {
    return {PrintCommand{fmt::format("{}\n", version.what())}};
  } catch (const CLI::Success&) {
    return {PrintCommand{app.help()}};
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw usage_error("{}", error.what())
        .with_hint(fmt::format("see `nnlap {}--help`",
                               chosen.empty() ? "" : chosen.front()->get_name() + " "));
  }

  if (run_command) {
    settle_reshape(run.request);
    require_model(run.request.model, "run");
    for (const auto& paths :
         {run.request.input_dumps, run.request.outputs.dumps, {arguments.json, run.log}})
      protect_model(run.request.model, paths);
    arguments.command = std::move(run);
  } else if (inspect_command) {
    require_model(inspect.model, "inspect");
    protect_model(inspect.model, {arguments.json});
    arguments.command = std::move(inspect);
  } else if (backends_command) {
    arguments.command = BackendsCommand{};
  } else {
    throw usage_error("no command is given")
        .with_hint("try `nnlap run MODEL`, or see `nnlap --help`");
  }
  return arguments;
}

}  // namespace nnlap
