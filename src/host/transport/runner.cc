#include "host/transport/runner.h"

#include <functional>
#include <numeric>

#include "core/base/mapped_file.h"
#include "core/protocol/frame.h"
#include "host/transport/adb.h"
#include "host/transport/carried_loader.h"
#include "host/transport/log_excerpt.h"

namespace nnlap {
namespace {

constexpr const char* kClearHint =
    "if it is full, `nnlap devices -d DEVICE --clear` removes what was staged; --device-folder "
    "names another place";

Device settled(const Device& device) {
  return device.kind == Device::Kind::kAdb ? adb::choose(device) : device;
}

// adb and shells pass on a signal as an exit status. ssh's 255 tells of none.
int signal_behind(ExitStatus ending) {
  constexpr int kBase = 128;
  constexpr int kStandardSignals = 32;
  return ending.code > kBase && ending.code < kBase + kStandardSignals ? ending.code - kBase : 0;
}

}  // namespace

Runner::Runner(RunnerOptions options, RunnerObserver& observer)
    : options_(std::move(options)), observer_(&observer) {
  options_.device = settled(options_.device);
  if (address().is_local()) {
    connect();
  } else {
    in_context(address().text(), [&] { connect(); });
  }
  welcome_.device.name = address().text();
}

void Runner::connect() {
  protocol::Hello hello{protocol::fingerprint(), options_.cpus, options_.timeout,
                        observer_->wants_trace(), options_.fixed_performance};
  std::optional<Kit> kit;
  if (address().is_local()) {
    connection_.emplace(own_runner_command());
  } else {
    const DeviceShell shell(connection_.emplace(address().shell_command()), address(),
                            options_.device_folder, options_.timeout);
    shell.become_runner(kit.emplace(kit_for(shell.platform(), options_.needs_engines, *observer_)),
                        std::bind_front(&RunnerObserver::on_staging, observer_));
    hello.folder = shell.folder();
  }
  // Before Hello, which changes the device's settings and reads its temperature.
  if (options_.exclusive) wait_for_turn();
  welcome_ = ask(hello);
  welcomed_ = true;
  if (!kit) return;

  const Nanoseconds asked = now();
  clock_offset_ = -ask(protocol::ReadClock{}).time;
  clock_offset_ += std::midpoint(asked, now());
  const StagingLink link{[this](protocol::FindMissing wanted) { return ask(std::move(wanted)); },
                         std::bind_front(&Runner::put, this)};
  stager_.emplace(*std::move(kit), hello.folder, welcome_.scratch, link).complete(welcome_.engines);
}

void Runner::wait_for_turn() {
  constexpr Nanoseconds kBetweenAsks = 200 * kMillisecond;
  if (ask(protocol::AskForTurn{}).granted) return;
  observer_->on_queued(
      fmt::format("waiting for {}, where another nnlap is measuring", address().text()));
  observer_->on_pause(time_of([&] {
    do {
      wait_until_readable(-1, kBetweenAsks);
    } while (!ask(protocol::AskForTurn{}).granted);
  }));
}

std::string Runner::stage(const std::filesystem::path& file) {
  return stager_ ? stager_->stage_file(file, file.filename()) : absolute(file).string();
}

void Runner::put(const std::filesystem::path& source, const protocol::StagedFile& file) {
  const std::string name = std::filesystem::path(file.path).filename();
  const std::string draft = welcome_.scratch + "/draft";
  try {
    // adb's own way to send files is much faster than its shell's stdin, but cannot read our
    // memory.
    if (address().kind == Device::Kind::kAdb && !source.string().starts_with("/proc/")) {
      observer_->on_staging(name, 0);
      adb::call(address(), {"push", canonical(source), draft});
      ask(protocol::AdoptFile{draft, file});
      return;
    }
    const MappedFile contents(source);
    if (contents.bytes().size() != file.size)
      throw engine_error("it changed while it was being sent");
    send(protocol::kSupervisor, protocol::PutFile{draft, file});
    if (!connection_->send(contents.bytes(),
                           [&](double done) { observer_->on_staging(name, done); }))
      lose_connection();
    receive();
  } catch (const Error& error) {
    ask(protocol::ReadClock{});  // Finds out whether the device is still there.
    throw error.with_context(fmt::format("staging {} on {}", name, address().text()))
        .with_hint(kClearHint);
  }
}

void Runner::fetch(const std::string& path, int destination) {
  send(protocol::kSupervisor, protocol::GetFile{path});
  std::vector<std::byte> bytes(std::get<protocol::FileFollows>(receive()).size);
  if (!protocol::read_exactly(connection_->descriptor(), bytes)) lose_connection();
  if (!write_all(destination, bytes)) throw errno_error(Fault::kUsage, "cannot write");
}

protocol::Message Runner::exchange(std::uint32_t worker, protocol::Message request,
                                   const std::string& label) {
  if (stager_) stager_->translate(request);
  send(worker, request);
  protocol::Message reply = receive(label);
  if (stager_) bring_home(reply);
  return reply;
}

void Runner::send(std::uint32_t worker, const protocol::Message& request) {
  if (loss_) throw DeviceLost(*loss_);
  if (awaiting_reply_ && interrupting_signal() != 0) throw Interrupted();
  awaiting_reply_ = true;
  if (!protocol::write_frame(connection_->descriptor(), {worker, protocol::encode(request)}))
    lose_connection();
}

protocol::Message Runner::receive(const std::string& label) {
  std::string printed;
  while (true) {
    wait_until_readable(connection_->descriptor());
    const auto frame = protocol::read_frame(connection_->descriptor());
    if (!frame) lose_connection();
    protocol::Message reply = protocol::decode(frame->payload);
    if (const auto* const log = std::get_if<protocol::Log>(&reply)) {
      printed += log->text;
      observer_->on_log(log->text);
    } else if (const auto* const output = std::get_if<protocol::Printed>(&reply)) {
      observer_->on_print(*output);
    } else if (auto* const chunk = std::get_if<TraceChunk>(&reply)) {
      for (TraceEvent& event : chunk->events) event.time += clock_offset_;
      chunk->taken_at += clock_offset_;
      observer_->on_trace(label, *chunk);
    } else {
      awaiting_reply_ = false;
      if (const auto* const failure = std::get_if<protocol::Failure>(&reply))
        throw Error(failure->fault, failure->message + excerpt_of_log(printed, failure->message),
                    failure->hint);
      return reply;
    }
  }
}

void Runner::bring_home(protocol::Message& reply) {
  if (auto* const profile = std::get_if<KernelProfile>(&reply)) {
    for (ProfiledRun& run : profile->runs) run.start += clock_offset_;
  }
  auto* const outputs = std::get_if<protocol::Outputs>(&reply);
  if (outputs == nullptr || outputs->tensors.empty()) return;
  // A worker puts all its outputs in one file.
  fetch(outputs->tensors.front().path, outputs_.emplace("nnlap-outputs").descriptor());
  for (TensorLocation& tensor : outputs->tensors) tensor.path = outputs_->path();
}

void Runner::end_worker(std::uint32_t worker) noexcept {
  try {
    if (!awaiting_reply_) ask(protocol::EndWorker{worker});
  } catch (const std::exception&) {
    return;  // The worker ends with the runner.
  }
}

void Runner::lose_connection() {
  const std::string words = connection_->last_words();
  const std::optional<ExitStatus> ending = connection_->ending();
  if (address().is_local()) {
    throw engine_error("nnlap-runner ended unexpectedly{}{}",
                       ending ? ": it " + ending->describe() : "", words)
        .with_hint("if no other program or limit ended it, `nnlap doctor` tests the runner");
  }
  if (!welcomed_) {
    throw engine_error("the runner did not start{}", words)
        .with_hint(
            "the folder may not let programs run, which --device-folder would mend, or the kit "
            "may not suit the device");
  }
  const int signal = ending ? signal_behind(*ending) : 0;
  loss_ =
      signal != 0
          ? engine_error("the connection to {} was lost: its runner {}{}", address().text(),
                         ExitStatus{.signal = signal}.describe(), words)
                .with_hint("the figures cover what was finished")
          : engine_error("the connection to {} was lost{}", address().text(), words)
                .with_hint("check the cable or the network; the figures cover what was finished");
  observer_->on_lost(*loss_);
  throw DeviceLost(*loss_);
}

void clear_device(const RunnerOptions& options) {
  const Device device = settled(options.device);
  in_context(device.text(), [&] {
    const Connection connection(device.shell_command());
    DeviceShell(connection, device, options.device_folder, options.timeout).clear();
  });
}

}  // namespace nnlap
