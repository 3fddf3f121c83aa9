#pragma once

#include "core/base/clock.h"
#include "core/base/process.h"

namespace nnlap {

// A program at the other end of a byte stream: a runner, or what leads to a shell on a device.
class Connection {
 public:
  explicit Connection(const std::vector<std::string>& command);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Gives the other end a few seconds to tidy up.
  ~Connection();

  int descriptor() const { return socket_.get(); }

  // False if the other end has gone. `progress` is told the share that is done.
  [[nodiscard]] bool send(std::span<const std::byte> bytes,
                          const std::function<void(double)>& progress = {}) const;

  // What comes before `marker`. It reads nothing beyond. Nothing if the other end has gone, or is
  // silent for too long.
  std::optional<std::string> read_until(std::string_view marker, Nanoseconds patience) const;

  // The end of what the program wrote to its stderr, each line after a line break.
  std::string last_words() const;

  // How the program ended, if it has. `last_words` gives it a moment to.
  std::optional<ExitStatus> ending() const { return process_.ending(); }

 private:
  Connection(const std::vector<std::string>& command,
             std::pair<FileDescriptor, FileDescriptor> sockets);

  MemoryFile errors_{"nnlap-connection"};
  FileDescriptor socket_;
  ChildProcess process_;
};

}  // namespace nnlap
