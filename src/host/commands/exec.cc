#include "host/commands/exec.h"

#include <sys/socket.h>

#include "core/base/atomic_file.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "core/model/read.h"
#include "host/measure/cooling.h"
#include "host/transport/port_forward.h"
#include "host/workload/iree_compiler.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// A forwarded port answers before the program listens, and the tool then exits with 3. After any
// other failure the program would wait for a capture for ever, so nnlap is interrupted.
constexpr const char* kCaptureScript = R"(
while "$@" >&2; status=$?; [ $status = 3 ]; do sleep 0.1; done
echo "$status"; [ $status = 0 ] || kill -TERM $PPID)";

class Capture {
 public:
  explicit Capture(const ExecRequest& request)
      : patience_(request.common.runner.timeout),
        file_(request.capture),
        tool_({"sh", "-c", kCaptureScript, "sh", find_tool(request), "-f", "-o", file_.path(), "-a",
               "127.0.0.1", "-p", std::to_string(request.own_port)}) {}

  // A program without Tracy in it never connects.
  void finish() {
    constexpr Nanoseconds kTimeToSave = 120 * kSecond;
    if (tool_.read_until("\n", std::min(patience_, kTimeToSave)) != "0") throw failure();
    file_.commit();
  }

  bool has_failed() const {
    char status = '0';
    return recv(tool_.descriptor(), &status, 1, MSG_PEEK | MSG_DONTWAIT) > 0 && status != '0';
  }

  Error failure() const {
    return engine_error("the capture failed{}", tool_.last_words())
        .with_hint("the program must be built with Tracy, of the version of --capture-tool");
  }

 private:
  static std::string find_tool(const ExecRequest& request) {
    if (!request.capture_tool.empty()) return request.capture_tool;
    const auto irees = find_in_packages("iree/_runtime_libs_tracy/iree-tracy-capture");
    const bool is_iree = fs::path(request.command.front()).filename().string().starts_with("iree-");
    return is_iree && irees ? irees->string() : "tracy-capture";
  }

  Nanoseconds patience_;
  Draft file_;
  Connection tool_;
};

// By their names in the program's folder.
Bundle files_for(const ExecRequest& request, const Runner& runner) {
  Bundle files;
  const auto add = [&](const fs::path& name, const fs::path& source) {
    if (!exists(source)) throw usage_error("there is no {} to push", source.string());
    if (files.contains(name) && !equivalent(files[name], source))
      throw usage_error("two files would both be named {}", name.string());
    add_to_bundle(files, name, source);
  };
  for (const std::string& file : request.pushed) {
    const fs::path path = fs::absolute(file).lexically_normal();
    add((path.has_filename() ? path : path.parent_path()).filename(), path);
  }
  for (const std::string& model : request.compiled) {
    const CompileTarget target{runner.device(), request.compiler, [&] {
                                 request.common.observer->on_progress("compiling", std::nullopt);
                               }};
    const bool is_mlir = extension_of(model).starts_with(".mlir");
    add(fs::path(model).stem() += ".vmfb",
        (is_mlir ? in_context(model, [&] { return compile_mlir(model, target); })
                 : compile_model(read_model(model), target))
            .module);
  }
  // An absolute path is the device's own, unless it was pushed.
  if (const fs::path program = request.command.front();
      program.has_parent_path() && program.is_relative() && is_regular_file(program))
    add(program.filename(), program);
  return files;
}

protocol::Execute stage_program(const ExecRequest& request, Runner& runner) {
  protocol::Execute execute{request.command, request.environment};
  for (const auto& [name, source] : files_for(request, runner)) {
    execute.links[name] = runner.stage(source);
    std::error_code absent;
    if (name == request.command.front() || equivalent(source, request.command.front(), absent))
      execute.command.front() = "./" + name;
  }
  if (request.tracy) {
    execute.environment.insert(
        {{"TRACY_NO_EXIT", "1"},
         {"TRACY_ONLY_LOCALHOST", "1"},
         {"TRACY_ONLY_IPV4", "1"},
         {"TRACY_PORT",
          std::to_string(runner.address().is_local() ? request.own_port : request.device_port)}});
  }
  return execute;
}

}  // namespace

int exec_on_device(const ExecRequest& request, Notices& notices,
                   const std::function<void()>& on_start) {
  RunnerOptions options = request.common.runner;
  options.needs_engines = false;
  Runner runner(std::move(options), *request.common.observer);
  const protocol::Execute execute = stage_program(request, runner);
  RunnerTestbed testbed(runner);
  notices.add(cool_down(testbed, system_clock(), request.common.cooling, *request.common.observer));

  std::optional<PortForward> forward;
  if (request.tracy)
    forward.emplace(runner.address(), request.own_port, request.device_port,
                    request.common.runner.timeout);
  std::optional<Capture> capture;
  if (!request.capture.empty()) capture.emplace(request);
  if (request.tracy && !capture)
    notices.note(
        fmt::format("the program will not end until a Tracy capture has connected to 127.0.0.1:{}",
                    request.own_port));
  on_start();

  protocol::Exited exited;
  try {
    exited = runner.ask(execute);
  } catch (const Interrupted&) {
    if (capture && capture->has_failed()) throw capture->failure();
    throw;
  }
  if (exited.signal != 0) return 128 + exited.signal;
  if (exited.code != 0) return exited.code;
  if (capture) capture->finish();
  for (const std::string& file : request.pulled) {
    in_context("--pull " + file, [&] {
      Draft draft(fs::path(file).filename());
      runner.fetch(exited.folder / fs::path(file), draft.create().get());
      draft.commit();
    });
  }
  return 0;
}

}  // namespace nnlap
