#include "host/cli/measuring_arguments.h"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/format.h"
#include "host/accuracy/budget.h"
#include "host/cli/generate_arguments.h"
#include "host/cli/model_values.h"
#include "host/cli/options.h"
#include "host/cli/values.h"
#include "host/compat/tensor_arguments.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

std::string model_help() { return list_model_extensions() + ", .mlir, or an nnpackage"; }

constexpr const char* kBackendHelp =
    "ENGINE[:VARIANT][,threads=N|all][,cpus=CPUS][,precision=P][,lib=PATH][,ops=PATH][,set.KEY="
    "VALUE]";

// The help shows one. Several are let through, so that the command can say what to do instead.
CLI::Option* takes_one(CLI::Option* models) { return models->expected(1)->take_all(); }

void add_run(CLI::App& app, RunCommand& run, std::vector<std::string>& models,
             PendingArguments& pending) {
  CLI::App& command = *app.add_subcommand("run", "Measure a model on one backend");
  RunRequest& request = run.request;
  takes_one(command.add_option("MODEL", models, model_help()))->type_name("");
  add_model_options(command, request.model);
  OptionGroup(command, "Backend")
      .value("-b,--backend", "SPEC", kBackendHelp, [&](const auto& text) {
        const std::vector<BackendSpec> sweep = parse_backend_sweep(text);
        if (sweep.size() > 1)
          throw usage_error("'{}' is a list", text).with_hint("`nnlap compare` sweeps settings");
        run.backend = sweep.front();
      });
  add_condition_options(command, request);
  add_memory_option(command, request);
  add_placing_options(command, request.placing, pending);
  command.get_option("--plan")->excludes("--backend", "--place");
  OptionGroup(command, "Several backends")
      .text("--save-plan", "FILE", "Save how it was run, as a plan", run.records.plan);
  add_input_options(command, request, pending);
  add_timing_options(command, request);
  add_scenario_options(command, request.scenario);
  add_check_options(command, request.outputs);
  add_accuracy_options(command, request.outputs.accuracy);
  const OptionGroup output(command, "Output");
  output.list("--dump", "[OUTPUT=]FILE",
              "Save the outputs: .npy .npz .h5 .pb .bin .txt, or FOLDER/", request.outputs.dumps,
              compat::read_dump_request);
  output.list("--dump-inputs", "[INPUT=]FILE", "Save the inputs; FOLDER/ saves every sample",
              request.input_dumps, compat::read_dump_request);
  add_record_options(command, run.records);
}

void add_models_and_backends(CLI::App& command, ComparisonRequest& request, std::string_view help) {
  command.add_option("MODEL", request.models, model_help())->type_name("");
  add_model_options(command, request.common.model);
  const auto add_backends = [&](const std::string& text) {
    std::ranges::move(parse_backend_sweep(text), std::back_inserter(request.backends));
  };
  OptionGroup(command, "Backend")
      .value("-b,--backend", "SPEC",
             fmt::format("{}; repeat it, or sweep with threads=1/2/4", help), add_backends)
      ->take_all();
  add_condition_options(command, request.common);
  add_memory_option(command, request.common);
}

void add_comparison_options(CLI::App& command, ComparisonRequest& request,
                            PendingArguments& pending) {
  add_models_and_backends(command, request, kBackendHelp);
  add_placing_options(command, request.common.placing, pending);
  add_input_options(command, request.common, pending);
  add_timing_options(command, request.common);
}

void add_compare(CLI::App& app, CompareCommand& compare, PendingArguments& pending) {
  CLI::App& command = *app.add_subcommand("compare", "Race backends, or models, in paired rounds");
  ComparisonRequest& request = compare.request;
  add_comparison_options(command, request, pending);
  add_scenario_options(command, request.common.scenario);
  add_check_options(command, request.common.outputs);
  const OptionGroup checks(command, "Checks");
  checks.value("--fail-if-slower", "PERCENT",
               "Exit with 1 if any is this much slower than the first",
               [&](const auto& text) { request.fail_if_slower = read_percent(text); });
  checks
      .flag("--locate", "Where outputs differ, find the first operator that does",
            request.common.outputs.locate)
      ->excludes("--no-check");
  add_accuracy_options(command, request.common.outputs.accuracy);
  add_record_options(command, compare.records);
}

void add_profile(CLI::App& app, ProfileCommand& profile, PendingArguments& pending) {
  CLI::App& command = *app.add_subcommand("profile", "Show where the time goes, by operator");
  add_comparison_options(command, profile.request, pending);
  add_check_options(command, profile.request.common.outputs);
  OptionGroup(command, "Output")
      .value("--top", "N|all", "How many operators to list (default 20)", [&](const auto& text) {
        profile.top = lowercase(text) == "all" ? kMostRuns : read_count(text, 1, kMostRuns);
      });
  add_record_options(command, profile.records);
}

void add_plan(CLI::App& app, PlanCommand& plan, PendingArguments& pending) {
  CLI::App& command = *app.add_subcommand("plan", "Find the fastest correct way to run a model");
  PlanRequest& request = plan.request;
  RunRequest& common = request.comparison.common;
  add_models_and_backends(command, request.comparison, "Use only these backends");
  takes_one(command.get_option("MODEL"));
  const OptionGroup group(command, "Planning");
  group.text("-o,--output", "FILE", "Save the plan, for --plan and libnnlap", plan.records.plan);
  group.value("--goal", "latency|throughput", "Throughput also chooses the number of streams",
              [&](const auto& text) { request.goal = read_goal(text); });
  group.value("--budget", "SECONDS", "Time to plan for (default 60)",
              [&](const auto& text) { request.budget = read_seconds(text); });
  group.text("--export", "FOLDER", "Write the sub-models, their settings, test vectors and run.py",
             request.export_folder);
  group.text("--costs", "FOLDER", "Keep the costs there, and not in the cache",
             request.cost_folder);
  group.flag("--remeasure", "Discard the cached costs", request.remeasure);
  group.text("--read-exec-time", "FILE", "Take operators' costs from onert's exec_time.json",
             request.exec_time_in);
  group.text("--write-exec-time", "FILE", "Time each operator, and add it to such a file",
             request.exec_time_out);
  add_input_options(command, common, pending);
  add_timeout_option(command, common.runner);
  add_check_options(command, common.outputs);
  command.remove_option(command.get_option("--no-check"));
  command.get_option("--tolerance")
      ->description("Try lower precision, up to this relative error, as in 0.01 or 1%");
  add_accuracy_options(command, common.outputs.accuracy);
  add_record_options(command, plan.records);
}

void add_tune(CLI::App& app, TuneCommand& tune, PendingArguments& pending) {
  CLI::App& command =
      *app.add_subcommand("tune", "Find the fastest form of a model within an accuracy budget");
  TuneRequest& request = tune.request;
  RunRequest& common = request.comparison.common;
  add_models_and_backends(command, request.comparison, "Use only these backends");
  takes_one(command.get_option("MODEL"))->description(".onnx or .tflite");
  const OptionGroup group(command, "Tuning");
  group
      .text("-o,--output", "FOLDER",
            "For the model, its plan, the recipe, test vectors and a report", request.folder)
      ->required();
  group.value("--budget", "SECONDS", "Time to tune for (default 180)",
              [&](const auto& text) { request.budget = read_seconds(text); });
  group.list("--recipe", "NAME", "Try only this recipe, and the lossless one; may be repeated",
             request.recipes);
  group.flag("--remeasure", "Discard what an earlier tuning measured", request.remeasure);
  add_input_options(command, common, pending);
  add_timeout_option(command, common.runner);
  add_check_options(command, common.outputs);
  add_accuracy_options(command, common.outputs.accuracy);
  add_record_options(command, tune.records);
  for (const char* name :
       {"--no-check", "--rtol", "--atol", "--expect", "--feed", "--steps", "--dot"})
    command.remove_option(command.get_option(name));
  command.get_option("--check-time")
      ->description(
          "Time for the original's pass over the samples, which sets how many are judged");
  command.get_option("--tolerance")
      ->description("The relative error allowed in each sample, as in 0.01 or 1%");
}

void add_generate(CLI::App& app, GenerateCommand& generate) {
  CLI::App& command =
      *app.add_subcommand("generate", "Measure language models: tokens a second, and quality");
  ComparisonRequest& comparison = generate.request.comparison;
  add_models_and_backends(command, comparison, kBackendHelp);
  command.get_option("MODEL")->description(
      ".gguf, .onnx, .tflite, or a folder for ONNX Runtime GenAI");
  add_generation_options(command, generate.request);
  add_timing_options(command, comparison.common);
  add_scenario_options(command, comparison.common.scenario);
  add_record_options(command, generate.records);
  for (const char* name :
       {"--signature", "--shape", "--dim", "--rate", "--streams", "--cold-start", "--dot"})
    command.remove_option(command.get_option(name));
}

// --reshape takes a value only if one follows, so the option may have taken a model's path.
std::vector<ShapeSweep> settle_reshape(std::vector<std::string> words,
                                       std::vector<std::string>& models) {
  std::erase(words, "");
  const auto path = std::ranges::find_if_not(words, looks_like_shapes);
  if (path != words.end() && (models.empty() || fs::exists(*path))) {
    models.insert(models.begin(), *path);
    words.erase(path);
  }
  std::vector<ShapeSweep> sweeps;
  for (const std::string& word : words)
    sweeps.push_back(in_context("--reshape", [&] { return read_shape_sweep(word); }));
  return sweeps;
}

void require_model(std::string_view command, std::span<const std::string> models) {
  if (models.empty())
    throw usage_error("no model is named")
        .with_hint(fmt::format("as in `nnlap {} model.tflite`", command));
}

void read_plans(const PendingArguments& pending, RunRequest& request) {
  for (const std::string& path : pending.plans)
    request.placing.plans.push_back({path, read_plan_file(path, pending.trust_plans)});
  if (request.model.signature.empty() && !pending.plans.empty())
    request.model.signature = request.placing.plans.front().file.subject.signature;
}

void settle_run(RunRequest& request) {
  const PlacingRequest& placing = request.placing;
  if (placing.plans.size() > 1 || placing.executors.size() > 1)
    throw usage_error("run takes one plan and one executor")
        .with_hint("`nnlap compare` takes several");
  const int streams = placing.plans.empty() ? 1 : placing.plans.front().file.placement.streams;
  if (streams > 1 && request.scenario.is_plain()) request.scenario.streams = streams;
}

void settle(std::string_view command, RunRequest& request, std::vector<std::string>& models,
            const PendingArguments& pending, const Records& records) {
  request.draw = !records.dot.empty();
  request.later_shapes = settle_reshape(pending.after_reshape, models);
  require_model(command, models);
  read_plans(pending, request);
  refuse_fed_accuracy(request);
  if (!request.model.name.empty() && models.size() > 1)
    throw usage_error("--name is for one model");
  if (2 * std::max(request.scenario.period(), request.scenario.delay.value_or(0)) >=
      request.runner.timeout) {
    throw usage_error("the pause between runs would pass for a hung engine")
        .with_hint("raise --timeout");
  }
}

void settle_plan(PlanCommand& plan, const PendingArguments& pending) {
  ComparisonRequest& comparison = plan.request.comparison;
  settle("plan", comparison.common, comparison.models, pending, plan.records);
  if (comparison.models.size() > 1) throw usage_error("plan takes one model");
  plan.request.may_lower_precision = has_budget(comparison.common.outputs);
}

void settle_tune(TuneCommand& tune, const PendingArguments& pending) {
  ComparisonRequest& comparison = tune.request.comparison;
  settle("tune", comparison.common, comparison.models, pending, tune.records);
  if (comparison.models.size() > 1) throw usage_error("tune takes one model");
  if (comparison.common.reshape) throw usage_error("tune fixes the shapes, so it has no --reshape");
  if (comparison.common.outputs.accuracy.labels && comparison.common.inputs.values.empty())
    throw usage_error("--labels needs the samples that they belong to")
        .with_hint("give those with --input");
}

}  // namespace

MeasuringArguments::MeasuringArguments(CLI::App& app) {
  add_run(app, run_, models_, pending_);
  add_compare(app, compare_, pending_);
  add_profile(app, profile_, pending_);
  add_plan(app, plan_, pending_);
  add_tune(app, tune_, pending_);
  add_generate(app, generate_);
  CLI::App& inspect = *app.add_subcommand("inspect", "Show what is in a model");
  inspect.add_option("MODEL", models_, model_help())->type_name("")->expected(1);
  add_model_options(inspect, inspect_.model);
  inspect.remove_option(inspect.get_option("--name"));
}

Command MeasuringArguments::take(const std::string& name,
                                 const std::vector<std::string>& command_line) {
  for (Records* records : {&run_.records, &compare_.records, &profile_.records, &plan_.records,
                           &tune_.records, &generate_.records})
    records->command_line = command_line;
  if (name == "run") {
    settle(name, run_.request, models_, pending_, run_.records);
    settle_run(run_.request);
    if (models_.size() > 1)
      throw usage_error("run takes one model").with_hint("`nnlap compare` takes several");
    run_.request.model.path = models_.front();
    return std::move(run_);
  }
  if (name == "compare") {
    settle(name, compare_.request.common, compare_.request.models, pending_, compare_.records);
    return std::move(compare_);
  }
  if (name == "profile") {
    settle(name, profile_.request.common, profile_.request.models, pending_, profile_.records);
    return std::move(profile_);
  }
  if (name == "plan") {
    settle_plan(plan_, pending_);
    return std::move(plan_);
  }
  if (name == "tune") {
    settle_tune(tune_, pending_);
    return std::move(tune_);
  }
  if (name == "generate") {
    ComparisonRequest& comparison = generate_.request.comparison;
    settle(name, comparison.common, comparison.models, pending_, generate_.records);
    return std::move(generate_);
  }
  require_model(name, models_);
  inspect_.model.path = models_.front();
  return std::move(inspect_);
}

}  // namespace nnlap
