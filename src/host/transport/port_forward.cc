#include "host/transport/port_forward.h"

#include "host/transport/adb.h"

namespace nnlap {

PortForward::PortForward(Device device, int own_port, int device_port, Nanoseconds patience)
    : device_(std::move(device)), own_end_(fmt::format("tcp:{}", own_port)) {
  if (device_.kind == Device::Kind::kCommand)
    throw usage_error("a cmd: device carries only stdin and stdout, so no port can be forwarded")
        .with_hint("use adb or ssh");
  if (device_.kind == Device::Kind::kAdb)
    adb::call(device_, {"forward", "--no-rebind", own_end_, fmt::format("tcp:{}", device_port)});
  if (device_.kind != Device::Kind::kSsh) return;
  // On a shared connection, the forward would outlive this one.
  std::vector<std::string> command = device_.client_command();
  command.insert(command.end(), {"-oExitOnForwardFailure=yes", "-oControlPath=none",
                                 fmt::format("-L127.0.0.1:{}:127.0.0.1:{}", own_port, device_port),
                                 "--", device_.target, "echo nnlap-forwarding; cat"});
  if (!tunnel_.emplace(command).read_until("nnlap-forwarding\n", patience))
    throw engine_error("cannot forward port {}{}", own_port, tunnel_->last_words());
}

PortForward::~PortForward() {
  if (device_.kind != Device::Kind::kAdb) return;
  try {
    std::vector<std::string> command = device_.client_command();
    command.insert(command.end(), {"forward", "--remove", own_end_});
    const Connection even_after_an_interrupt(command);
  } catch (const Error&) {
    return;  // Without adb, there is no forward left either.
  }
}

}  // namespace nnlap
