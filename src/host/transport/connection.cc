#include "host/transport/connection.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/interrupt.h"
#include "core/base/text.h"

namespace nnlap {

Connection::Connection(const std::vector<std::string>& command)
    : Connection(command, make_socket_pair()) {}

Connection::Connection(const std::vector<std::string>& command,
                       std::pair<FileDescriptor, FileDescriptor> sockets)
    : socket_(std::move(sockets.first)),
      process_(ChildProcess::spawn(command, sockets.second.get(), sockets.second.get(),
                                   errors_.descriptor())) {
  sockets.second = FileDescriptor();  // Or we would never see the program go.
}

Connection::~Connection() {
  constexpr Nanoseconds kTimeToTidyUp = 5 * kSecond;
  shutdown(socket_.get(), SHUT_WR);
  std::array<char, 4096> unwanted{};
  pollfd wait{socket_.get(), POLLIN, 0};
  for (const Nanoseconds end = now() + kTimeToTidyUp; now() < end;) {
    if (poll(&wait, 1, static_cast<int>((end - now()) / kMillisecond) + 1) > 0 &&
        read(socket_.get(), unwanted.data(), unwanted.size()) <= 0)
      return;
  }
}

bool Connection::send(std::span<const std::byte> bytes,
                      const std::function<void(double)>& progress) const {
  constexpr std::size_t kPieceBytes = 1U << 20U;
  for (std::size_t sent = 0; sent < bytes.size(); sent += kPieceBytes) {
    if (interrupting_signal() != 0) throw Interrupted();
    if (progress) progress(static_cast<double>(sent) / static_cast<double>(bytes.size()));
    if (!write_all(socket_.get(), bytes.subspan(sent, std::min(kPieceBytes, bytes.size() - sent))))
      return false;
  }
  return true;
}

std::optional<std::string> Connection::read_until(std::string_view marker,
                                                  Nanoseconds patience) const {
  std::string text;
  for (char next = 0; !text.ends_with(marker); text += next) {
    if (!wait_until_readable(socket_.get(), patience) || read(socket_.get(), &next, 1) != 1)
      return std::nullopt;
  }
  text.resize(text.size() - marker.size());
  return text;
}

std::string Connection::last_words() const {
  constexpr std::size_t kMostLines = 4;
  constexpr Nanoseconds kTimeToSpeak = 300 * kMillisecond;
  for (const Nanoseconds end = now() + kTimeToSpeak; now() < end && !process_.has_ended();)
    usleep(2000);
  const std::string text = read_optional_text(errors_.path()).value_or("");
  const auto lines = tokens(text, "\r\n");
  std::string words;
  for (const std::string_view line : std::span(lines).last(std::min(lines.size(), kMostLines)))
    words.append("\n").append(line);
  return words;
}

}  // namespace nnlap
