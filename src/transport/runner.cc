#include "transport/runner.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/version.h"
#include "protocol/frame.h"
#include "transport/log_excerpt.h"

namespace nnlap {

Runner::Runner(RunnerOptions options) : Runner(std::move(options), make_socket_pair()) {
  const protocol::Hello hello{std::string(kVersion), options_.cpus, options_.timeout,
                              options_.on_trace != nullptr};
  welcome_ = std::get<protocol::Welcome>(exchange(protocol::kSupervisor, hello));
}

Runner::Runner(RunnerOptions options, std::pair<FileDescriptor, FileDescriptor> sockets)
    : options_(std::move(options)),
      socket_(std::move(sockets.first)),
      process_(ChildProcess::spawn({program_folder() / "nnlap-runner"}, sockets.second.get(),
                                   sockets.second.get(), STDERR_FILENO)) {
  sockets.second = FileDescriptor();  // Or we would never see the runner go.
}

Runner::~Runner() {
  shutdown(socket_.get(), SHUT_RDWR);
  process_.wait();
}

protocol::Message Runner::exchange(std::uint32_t worker, const protocol::Message& request,
                                   const std::string& label) {
  if (awaiting_reply_ && interrupting_signal() != 0) throw Interrupted();
  awaiting_reply_ = true;
  std::string printed;
  bool connected = protocol::write_frame(socket_.get(), {worker, protocol::encode(request)});
  while (connected) {
    wait_until_readable(socket_.get());
    const auto frame = protocol::read_frame(socket_.get());
    connected = frame.has_value();
    if (!frame) continue;

    protocol::Message reply = protocol::decode(frame->payload);
    if (const auto* const log = std::get_if<protocol::Log>(&reply)) {
      printed += log->text;
      if (options_.on_log) options_.on_log(log->text);
      continue;
    }
    if (const auto* const chunk = std::get_if<TraceChunk>(&reply)) {
      options_.on_trace(label, *chunk);
      continue;
    }
    awaiting_reply_ = false;
    if (const auto* const failure = std::get_if<protocol::Failure>(&reply)) {
      throw Error(failure->fault, failure->message + excerpt_of_log(printed, failure->message),
                  failure->hint);
    }
    return reply;
  }
  throw engine_error("nnlap-runner ended unexpectedly");
}

void Runner::end_worker(std::uint32_t worker) noexcept {
  try {
    if (!awaiting_reply_) exchange(protocol::kSupervisor, protocol::EndWorker{worker});
  } catch (const std::exception&) {
    return;  // The worker ends with the runner.
  }
}

}  // namespace nnlap
