#include "host/compat/tools.h"

#include <algorithm>
#include <array>

#include "core/base/file.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "host/compat/benchmark_model.h"
#include "host/compat/iree_benchmark.h"
#include "host/compat/llama_bench.h"
#include "host/compat/one_runners.h"
#include "host/compat/xtrace.h"
#include "host/report/terminal/console.h"
#include "host/report/terminal/messages.h"
#include "host/transport/runner.h"

namespace nnlap::compat {
namespace {

struct Tool {
  std::string_view name;
  void (*run)(const Call&);
  int on_bad_flags;
  int on_failure;
};

constexpr auto kTools = std::to_array<Tool>({
    {"nnpackage_run", run_one_runner, 1, 255},
    {"onert_run", run_one_runner, 1, 255},
    {"tflite_run", run_tflite_runner, 1, 255},
    {"xtrace", run_xtrace, 255, 255},
    {"iree-benchmark-module", run_iree_benchmark, 1, 1},
    {"benchmark_model", run_benchmark_model, 1, 1},
    {"llama-bench", run_llama_bench, 1, 1},
});

}  // namespace

std::vector<std::string> tool_names() {
  std::vector<std::string> names;
  for (const Tool& tool : kTools) names.emplace_back(tool.name);
  return names;
}

int run_tool(std::string_view name, std::span<const std::string> arguments) {
  const auto* const tool = std::ranges::find(kTools, name, &Tool::name);
  if (tool == kTools.end())
    throw usage_error("there is no tool named '{}'", name)
        .with_hint("the tools are " + join(tool_names()));
  const auto fail = [](const Error& error, int status) {
    tell([&](Page& page) { write_error(page, error); });
    return status;
  };
  try {
    tool->run({std::string(name), {arguments.begin(), arguments.end()}});
    return 0;
  } catch (const BadFlag& error) {
    return fail(error, tool->on_bad_flags);
  } catch (const DeviceLost& lost) {
    return fail(lost.cause(), tool->on_failure);
  } catch (const Interrupted&) {
    return fail(engine_error("interrupted"), 128 + interrupting_signal());
  } catch (const std::exception&) {
    return fail(current_error(), tool->on_failure);
  }
}

void make_links(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  for (const Tool& tool : kTools) {
    if (const fs::path link = folder / tool.name; exists(link) && !is_symlink(link))
      throw usage_error("{} is a file, and would be lost", link.string())
          .with_hint("move it away, or name another folder");
  }
  std::error_code failure;
  create_directories(folder, failure);
  for (const Tool& tool : kTools) {
    if (!failure) remove(folder / tool.name, failure);
    if (!failure) create_symlink(program_folder() / "nnlap", folder / tool.name, failure);
  }
  if (failure) throw usage_error("cannot make links in {}: {}", folder.string(), failure.message());
}

}  // namespace nnlap::compat
