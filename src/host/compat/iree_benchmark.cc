#include "host/compat/iree_benchmark.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/model/vmfb/reader.h"
#include "host/compat/google_benchmark.h"
#include "host/compat/iree_inputs.h"
#include "host/compat/measuring.h"
#include "host/files/clashes.h"
#include "host/report/terminal/console.h"
#include "host/report/text/escapes.h"

namespace nnlap::compat {
namespace {

BackendSpec read_iree_backend(Flags& flags) {
  const std::vector<std::string> devices = flags.take_all({"device", "driver"});
  if (devices.size() > 1) throw BadFlag(usage_error("nnlap cannot honour a second --device"));
  const std::string uri = devices.empty() ? "local-task" : devices.front();
  const std::size_t scheme = uri.find("://");
  BackendSpec backend{.engine = "iree", .variant = uri.substr(0, scheme)};
  if (scheme != std::string::npos && scheme + 3 < uri.size())
    backend.settings["device"] = uri.substr(scheme + 3);
  constexpr auto kOldDrivers =
      std::to_array<std::string_view>({"interpreter", "vmla", "vmvx", "dylib", "llvm"});
  for (const std::string_view old : kOldDrivers) {
    if (backend.variant != old && backend.variant != fmt::format("{}-sync", old)) continue;
    backend.variant = backend.variant == old ? "local-task" : "local-sync";
    note(fmt::format("driver {} runs as {}", uri, backend.variant));
  }
  for (const char* prefix : {"task_", "cuda_", "vulkan_"}) {
    for (const auto& [key, value] : flags.take_starting_with(prefix)) {
      if (key == "task_topology_cpu_ids" && backend.settings.contains(key))
        throw BadFlag(usage_error("nnlap cannot honour a second --{}", key));
      backend.settings[key] = value;
    }
  }
  if (backend.variant != "local-task") return backend;
  // With a count of 0, IREE chooses its workers as it does for its own tool.
  const std::string& workers =
      backend.settings.try_emplace("task_topology_group_count", "0").first->second;
  backend.threads =
      parse_backend_spec("iree,threads=" + (workers == "0" ? "all" : workers)).threads;
  return backend;
}

std::vector<std::string> read_iree_inputs(Flags& flags, const std::optional<std::string>& file) {
  std::vector<std::string> inputs = flags.take_all({"input", "function_input"});
  const auto add_each = [&](std::string_view list, std::string_view separators) {
    for (const std::string_view input : tokens(list, separators)) {
      if (!trim(input).empty()) inputs.emplace_back(input);
    }
  };
  for (const std::string& list : flags.take_all({"inputs", "function_inputs"}))
    add_each(list, ",;\n");
  if (file)
    add_each(in_context(*file, [&] { return read_text(*file, limits::kDataBytes); }), ";\r\n");
  return inputs;
}

std::string read_module(Flags& flags, TemporaryFolder& folder) {
  const std::vector<std::string> modules = flags.take_all({"module", "module_file", "input_file"});
  if (modules.size() > 1) throw BadFlag(usage_error("nnlap cannot honour a second --module"));
  if (!modules.empty() && modules.front() != "-") return modules.front();
  if (isatty(STDIN_FILENO) != 0)
    throw BadFlag(usage_error("no module is named").with_hint("give --module=FILE"));
  const std::string path = folder.path() / "stdin";
  std::ofstream(path) << std::cin.rdbuf();
  return path;
}

bool is_dispatch(const Signature& function) {
  return function.inputs.size() == 1 && function.inputs.front().name == vmfb::kDispatchCount;
}

std::vector<Signature> functions_to_run(const Model& model, const std::optional<std::string>& named,
                                        std::size_t inputs) {
  if (model.format != ModelFormat::kVmfb) {
    if (named.value_or("main") != "main")
      throw usage_error("this model's one entry point is 'main', not '{}'", *named);
    return {{}};
  }
  if (named) {
    const Signature& function = model.signature(*named);
    if (inputs != function.inputs.size() && !is_dispatch(function))
      throw usage_error("{} takes {}, but {} given", *named,
                        count_of(std::ssize(function.inputs), "input"),
                        inputs == 1 ? "1 is" : fmt::format("{} are", inputs));
    return {function};
  }
  if (inputs > 0)
    throw BadFlag(
        usage_error("inputs are given, but no function").with_hint("name it with --function"));
  std::vector<Signature> functions;
  std::vector<std::string> names;
  for (const Signature& function : model.signatures) {
    if (function.inputs.empty() || is_dispatch(function)) functions.push_back(function);
    names.push_back(function.name);
  }
  if (functions.empty())
    throw usage_error("nothing was measured, since every function takes arguments")
        .with_hint("with --function, name one of " + join(names));
  return functions;
}

std::vector<Result> repeat(RunRequest request, const BackendSpec& backend,
                           const GoogleBenchmark& benchmark, std::int64_t batch) {
  request.timing = benchmark.timing();
  if (auto& runs = request.timing.runs) runs = (*runs + batch - 1) / batch;
  std::vector<Result> repetitions;
  while (std::ssize(repetitions) < benchmark.repetitions()) {
    request.outputs.check = repetitions.empty();
    // As there, the first repetition settles how many iterations all make.
    request.timing.runs = repetitions.emplace_back(measure(request, backend)).timing->summary.n;
    request.timing.is_last = nullptr;
  }
  return repetitions;
}

}  // namespace

void run_iree_benchmark(const Call& call) {
  Flags flags = Flags::of_google_style(call.arguments);
  if (flags.take_switch("help").value_or(false)) {
    write_to_stdout(
        "Usage: iree-benchmark-module --module=FILE [--function=NAME] [--input=VALUE]...\n\n"
        "This is nnlap, under that tool's name. docs/drop-in.md has the flags.\n");
    return;
  }
  const GoogleBenchmark benchmark(flags);
  const BackendSpec backend = read_iree_backend(flags);
  const auto named = flags.take({"function", "entry_function"});
  const auto inputs_file = flags.take({"inputs_file", "function_inputs_file"});
  const IreeInputs given(read_iree_inputs(flags, inputs_file));
  const std::vector<TensorRequest>& inputs = given.requests();
  const std::int64_t batch = flags.take_integer("batch_size", 1).value_or(1);
  flags.allow_only("batch_concurrency", {"1"});
  flags.allow_only("print_statistics", {"false", "0"});
  flags.allow_only("enable_output_processing", {"false", "0"});
  flags.allow_only("module_mode", {"preload", "mmap"});
  TemporaryFolder folder;
  RunRequest request = make_request(read_module(flags, folder));
  flags.finish();

  request.inputs.one_sample = true;
  request.inputs.values = inputs;

  Footprint footprint = footprint_of(request, flags);
  footprint.reads(inputs_file.value_or(""), "a file of inputs");
  for (const std::string& path : given.divided_files()) footprint.reads(path, "a file of inputs");
  footprint.writes("--benchmark_out", benchmark.out().value_or(""));
  refuse_clashes(footprint);
  const Workload workload = open_model(request);
  const Model& model = workload.parts.front().model;
  if (batch > 1 && workload.format != "vmfb")
    throw BadFlag(usage_error("--batch_size is for a module that was compiled to repeat its work"));

  const std::vector<Signature> functions = functions_to_run(model, named, inputs.size());
  std::vector<GoogleBenchmark::Family> families;
  for (const Signature& function : functions) {
    const std::string row =
        fmt::format("BM_{}/process_time/real_time", function.name.empty() ? "main" : function.name);
    if (!benchmark.selects(row)) continue;
    if (benchmark.only_lists()) write_to_stdout(printable(row) + "\n");
    request.model.signature = function.name;
    request.inputs.values = inputs;
    if (is_dispatch(function) && inputs.empty())
      request.inputs.values = {TensorRequest::to_any(TensorLiteral{std::to_string(batch)})};
    families.push_back({row, benchmark.only_lists() ? std::vector<Result>()
                                                    : repeat(request, backend, benchmark, batch)});
  }
  if (families.empty())
    throw usage_error("nothing was measured, since --benchmark_filter matches no function");
  if (!benchmark.only_lists())
    benchmark.report(families, batch, std::ranges::all_of(functions, is_dispatch) ? "us" : "ms");
}

}  // namespace nnlap::compat
