#include "host/cli/device_arguments.h"

#include "core/base/text.h"
#include "host/cli/values.h"

namespace nnlap {

void add_devices(CLI::App& app, DevicesCommand& devices) {
  CLI::App& command =
      *app.add_subcommand("devices", "List this machine and what adb sees, or the devices named");
  const OptionGroup group(command, "Device");
  group
      .value("-d,--device", "DEVICE",
             "adb[:SERIAL], ssh:HOST or cmd:COMMAND; repeat it for several",
             [&](const auto& text) { devices.devices.push_back(parse_device(text)); })
      ->take_all();
  group.text("--device-folder", "FOLDER", "Where on the device files are staged",
             devices.runner.device_folder);
  group.flag("--clear", "Remove all that was staged on them", devices.clear)->needs("--device");
}

void add_doctor(CLI::App& app, DoctorCommand& doctor) {
  DoctorRequest& request = doctor.request;
  CLI::App& command =
      *app.add_subcommand("doctor", "Try everything that nnlap assumes of a device");
  command.footer("What --json writes names no device, host, user or home, so it can be published.");
  add_device_options(command, request.runner);
  const OptionGroup checks(command, "Checks");
  checks
      .value("-b,--backend", "SPEC", "Try only these backends, which must be there; repeat it",
             [&](const auto& text) {
               std::ranges::move(parse_backend_sweep(text), std::back_inserter(request.backends));
             })
      ->take_all();
  checks.value("--timeout", "SECONDS", "Give up on a check that is silent this long (default 15)",
               [&](const auto& text) { request.runner.timeout = read_seconds(text); });
  OptionGroup(command, "Output").flag("-v,--verbose", "Show each sensor's reading", doctor.verbose);
}

void add_kit(CLI::App& app, KitRequest& request) {
  CLI::App& command =
      *app.add_subcommand("kit", "Gather the runner and the engines for another platform");
  command.footer("The first -d that needs a kit makes the usual one by itself.");
  command.add_option("PLATFORM", request.platform, "linux-arm64 or android-arm64")->required();
  command.add_option("ENGINE", request.engines,
                     "An engine's name, or a .whl or .aar file (default: the usual engines)");
  const OptionGroup group(command, "Options");
  group.flag("--with-nnlap", "Add nnlap and its drop-in links, for the device's own shell",
             request.with_nnlap);
  group.list("--repository", "URL",
             "A Maven repository for Android's engines; repeat it for several",
             request.repositories);
  group.value("--source", "FOLDER", "nnlap's source, from which to build the runner",
              [&](const auto& text) { request.source = read_nonempty(text); });
}

void add_exec(CLI::App& app, ExecRequest& request) {
  constexpr std::int64_t kHighestPort = 65'535;
  CLI::App& command = *app.add_subcommand("exec", "Stage, pin and run another program on a device");
  command.footer(
      "After -- come the program and its arguments. One named by a relative path is pushed.");
  add_condition_options(command, request.common);

  const OptionGroup files(command, "Files");
  files.list("--push", "FILE", "A file or folder for the program's working folder", request.pushed);
  files.list("--compile", "MODEL", "Compile it with IREE for the device, and push it as STEM.vmfb",
             request.compiled);
  files
      .value("--compile-flag", "iree-KEY=VALUE", "For iree-compile",
             [&](const auto& text) {
               const auto [key, value] =
                   read_assignment(text.substr(std::min(text.find_first_not_of('-'), text.size())));
               if (!key.starts_with("iree-"))
                 throw usage_error("'{}' is not one of IREE's flags", key);
               request.compiler.settings[key] = value;
             })
      ->take_all()
      ->needs("--compile");
  files.list("--pull", "FILE", "Bring this back if the program succeeds", request.pulled);
  files
      .value("--env", "KEY=VALUE", "For the program's environment",
             [&](const auto& text) { request.environment.insert(read_assignment(text)); })
      ->take_all();

  const OptionGroup traces(command, "Traces");
  traces.flag("--tracy", "Forward Tracy's port, and hold the program for a capture", request.tracy);
  traces
      .value("--tracy-port", "HERE[:THERE]", "The ports (default 8086)",
             [&](const auto& text) {
               const auto ports = split(text, ':');
               if (ports.size() > 2) throw usage_error("'{}' is not one port or two", text);
               request.own_port = static_cast<int>(read_count(ports.front(), 1, kHighestPort));
               request.device_port = static_cast<int>(read_count(ports.back(), 1, kHighestPort));
             })
      ->needs("--tracy");
  traces.text("--capture", "FILE", "Run the capture too, into this file", request.capture)
      ->needs("--tracy");
  traces
      .text("--capture-tool", "PATH", "By default IREE's for its programs, else tracy-capture",
            request.capture_tool)
      ->needs("--capture");
}

}  // namespace nnlap
