#include "host/compat/llama_bench.h"

#include <algorithm>
#include <array>

#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "core/system/sysfs.h"
#include "host/compat/llama_report.h"
#include "host/compat/measuring.h"
#include "host/report/terminal/console.h"
#include "host/result/invocation.h"

namespace nnlap::compat {
namespace {

constexpr const char* kLlamaEngine = "llamacpp";
constexpr const char* kLlamaVariable = "NNLAP_BACKEND_llamacpp";

BackendSpec llama_backend_of_environment() {
  return in_context(kLlamaVariable, [] {
    BackendSpec backend = parse_backend_spec(read_variable(kLlamaVariable).value_or(kLlamaEngine));
    if (backend.engine != kLlamaEngine) throw usage_error("its engine must be {}", kLlamaEngine);
    // A row shows what its flags say, so nothing else may change those parameters.
    if (backend.threads || !backend.cpus.empty() || !backend.settings.empty()) {
      throw usage_error("llama-bench takes threads=, cpus= and set.KEY= only as its own flags")
          .with_hint("use -t, -C, -b, -ub, -ctk, -ctv, -fa, -mmp or -ngl");
    }
    return backend;
  });
}

// llama-bench takes a thread for each core, and none for a core's sibling threads.
int count_cores(const CpuSet& cpus) {
  std::set<std::string> cores;
  for (const int cpu : cpus) {
    cores.insert(
        read_cpu_attribute(cpu, "topology/thread_siblings_list").value_or(std::to_string(cpu)));
  }
  return static_cast<int>(cores.size());
}

BackendSpec backend_for_test(const LlamaTest& test, const RunRequest& common) {
  constexpr auto kSettings =
      std::to_array<std::pair<const char*, const char*>>({{"n_batch", "n_batch"},
                                                          {"n_ubatch", "n_ubatch"},
                                                          {"type_k", "type_k"},
                                                          {"type_v", "type_v"},
                                                          {"flash_attn", "flash_attn"},
                                                          {"use_mmap", "mmap"},
                                                          {"n_gpu_layers", "n_gpu_layers"}});
  BackendSpec backend = llama_backend_of_environment();
  const auto& parameters = test.parameters;
  for (const auto& [key, setting] : kSettings) {
    if (parameters.contains(key)) backend.settings[setting] = parameters.at(key);
  }
  if (parameters.contains("n_threads")) {
    backend.threads = parse_integer(parameters.at("n_threads"));
  } else if (!common.runner.device.is_local()) {
    backend.threads = kAllThreads;
  } else {
    const CpuSet masked = cpus_of_mask(parameters.at("cpu_mask"));
    backend.threads = count_cores(masked.empty() ? allowed_cpus() : masked);
  }
  return backend;
}

// Every generation starts with a prefill, which yields the first new token. So the steps of a test
// with no prompt are a prefill of one token and the rest; any other has one new token more.
GenerateRequest request_for_test(const LlamaTest& test, const LlamaOptions& options) {
  const std::string& model = test.parameters.at("model_filename");
  RunRequest common = make_request("");
  if (options.verbose) show_engine_logs(common);
  common.outputs.check = false;
  common.runner.cpus = format_cpus(cpus_of_mask(test.parameters.at("cpu_mask")));
  // A session's first run, which nnlap times apart, is the warm-up or else the first repetition.
  common.timing = {
      .runs = std::max<std::int64_t>(1, options.repetitions - (options.warms_up ? 0 : 1)),
      .warmup = 0};
  return {.comparison = {common, {model}, {backend_for_test(test, common)}},
          .prompt = {.lengths = {std::max<std::int64_t>(1, test.prompt)}},
          .new_tokens = test.generated + (test.prompt > 0 ? 1 : 0),
          .depths = {parse_integer(test.parameters.at("n_depth")).value()},
          .measures_bandwidth = false};
}

std::vector<Nanoseconds> repetitions_in(const Result& result, const LlamaOptions& options) {
  const GenerationTimes& times = *result.generation->times;
  std::vector<Nanoseconds> samples;
  if (!options.warms_up) samples.push_back(result.find(Phase::kFirstRun)->time);
  std::ranges::transform(times.prefill_samples, times.decode_samples, std::back_inserter(samples),
                         std::plus());
  samples.resize(std::min<std::size_t>(samples.size(), options.repetitions));
  return samples;
}

// By file. A sweep should not fail at its last model, an hour in.
std::map<std::string, std::string> read_architectures(std::span<const LlamaTest> tests) {
  std::map<std::string, std::string> architectures;
  for (const LlamaTest& test : tests) {
    const std::string& path = test.parameters.at("model_filename");
    if (architectures.contains(path)) continue;
    const Workload workload = open_model(make_request(path));
    if (workload.format != name_of(ModelFormat::kGguf))
      throw usage_error("{} is not a GGUF file", path).with_hint("`nnlap generate` takes others");
    architectures[path] = in_context(
        path, [&] { return describe_decoder(workload.parts.front().model).architecture; });
  }
  return architectures;
}

}  // namespace

void run_llama_bench(const Call& call) {
  const std::optional<LlamaOptions> options = read_llama_options(call.arguments);
  if (!options) {
    write_to_stdout(
        "usage: llama-bench -m FILE [-p N] [-n N] [-pg N,N] [-d N] [-t N] [-r N] [-o FORMAT]\n\n"
        "This is nnlap, under that tool's name. docs/drop-in.md has the flags.\n");
    return;
  }
  const auto architectures = read_architectures(options->tests);
  std::array printers{LlamaPrinter(options->output, *options, write_to_stdout),
                      LlamaPrinter(options->error_output, *options, write_to_stderr)};
  std::set<std::string> said;
  std::size_t started = 0;
  for (const LlamaTest& test : options->tests) {
    if (options->shows_progress) {
      write_to_stderr(fmt::format("llama-bench: benchmark {}/{}: starting\n", ++started,
                                  options->tests.size()));
    }
    if (options->delay_seconds > 0) wait_until_readable(-1, options->delay_seconds * kSecond);
    LlamaRow row{.test = test,
                 .architecture = architectures.at(test.parameters.at("model_filename")),
                 .date = describe_invocation({}).date};
    row.result = measure(request_for_test(test, *options), said);
    row.samples = repetitions_in(row.result, *options);
    for (LlamaPrinter& printer : printers) printer.add(row);
  }
  for (const LlamaPrinter& printer : printers) printer.finish();
}

}  // namespace nnlap::compat
