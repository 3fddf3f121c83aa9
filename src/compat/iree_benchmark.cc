#include "compat/iree_benchmark.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "base/file.h"
#include "base/text.h"
#include "compat/google_benchmark.h"
#include "compat/measuring.h"
#include "report/console.h"
#include "report/escapes.h"

namespace nnlap::compat {
namespace {

BackendSpec read_iree_backend(Flags& flags) {
  const std::string uri = flags.take({"device", "driver"}).value_or("local-task");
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
    for (const auto& [key, value] : flags.take_starting_with(prefix)) backend.settings[key] = value;
  }
  if (backend.variant != "local-task") return backend;
  // With a count of 0, IREE chooses its workers as it does for its own tool.
  const std::string& workers =
      backend.settings.try_emplace("task_topology_group_count", "0").first->second;
  backend.threads =
      parse_backend_spec("iree,threads=" + (workers == "0" ? "all" : workers)).threads;
  return backend;
}

std::vector<std::string> read_iree_inputs(Flags& flags) {
  std::vector<std::string> inputs = flags.take_all({"input", "function_input"});
  const auto add_each = [&](std::string_view list, std::string_view separators) {
    for (const std::string_view input : tokens(list, separators)) {
      if (!trim(input).empty()) inputs.emplace_back(trim(input));
    }
  };
  for (const std::string& list : flags.take_all({"inputs", "function_inputs"}))
    add_each(list, ",;\n");
  if (const auto file = flags.take({"inputs_file", "function_inputs_file"}))
    add_each(in_context(*file, [&] { return read_text(*file); }), ";\r\n");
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

// By the name in its row, and by the one that nnlap knows it by.
std::vector<std::pair<std::string, std::string>> functions_to_run(
    const Workload& workload, const std::optional<std::string>& named, bool has_inputs) {
  const Model& model = workload.parts.front().model;
  if (model.format != ModelFormat::kVmfb) {
    if (named.value_or("main") != "main")
      throw usage_error("this model's one entry point is 'main', not '{}'", *named);
    return {{"main", ""}};
  }
  if (named) return {{*named, *named}};
  if (has_inputs)
    throw BadFlag(
        usage_error("inputs are given, but no function").with_hint("name it with --function"));
  std::vector<std::pair<std::string, std::string>> functions;
  std::vector<std::string> others;
  for (const Signature& function : model.signatures) {
    if (function.inputs.empty()) functions.emplace_back(function.name, function.name);
    others.push_back(function.name);
  }
  if (functions.empty())
    throw usage_error("nothing was measured, since every function takes arguments")
        .with_hint("with --function, name one of " + join(others));
  return functions;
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
  const std::vector<std::string> inputs = read_iree_inputs(flags);
  const std::int64_t batch = flags.take_integer("batch_size", 1).value_or(1);
  flags.allow_only("batch_concurrency", {"1"});
  flags.allow_only("print_statistics", {"false", "0"});
  flags.allow_only("enable_output_processing", {"false", "0"});
  flags.allow_only("module_mode", {"preload", "mmap"});
  TemporaryFolder folder;
  RunRequest request = make_request(read_module(flags, folder));
  flags.finish();
  request.inputs.values = inputs;
  request.inputs.one_sample = true;

  std::vector<GoogleBenchmark::Family> families;
  for (const auto& [name, signature] :
       functions_to_run(open_model(request), named, !inputs.empty())) {
    const std::string row = fmt::format("BM_{}/process_time/real_time", name);
    if (!benchmark.selects(row)) continue;
    GoogleBenchmark::Family& family = families.emplace_back(row);
    if (benchmark.only_lists()) {
      write_to_stdout(printable(row) + "\n");
      continue;
    }
    request.model.signature = signature;
    request.timing = benchmark.timing();
    for (std::int64_t i = 0; i < benchmark.repetitions(); ++i) {
      request.outputs.check = i == 0;
      // As there, the first repetition settles how many iterations all make.
      request.timing.runs =
          family.repetitions.emplace_back(measure(request, backend)).timing->summary.n;
      request.timing.time.reset();
    }
  }
  if (families.empty())
    throw usage_error("nothing was measured, since --benchmark_filter matches no function");
  if (!benchmark.only_lists()) benchmark.report(families, batch);
}

}  // namespace nnlap::compat
