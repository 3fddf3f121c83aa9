#include "core/protocol/frame.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/time_limit.h"

namespace nnlap::protocol {
namespace {

// Tensors do not travel in frames, so anything larger is not a frame.
constexpr std::uint32_t kMostBytes = 256U << 20U;

struct Header {
  std::uint32_t worker;
  std::uint32_t size;
};

}  // namespace

bool read_exactly(int descriptor, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = read(descriptor, bytes.data(), bytes.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count < 0) throw_if_out_of_time();
    if (count > 0) bytes = bytes.subspan(count);
  }
  return true;
}

bool write_frame(int descriptor, const Frame& frame) {
  // One write, so that the reader wakes once.
  const Header header{frame.worker, static_cast<std::uint32_t>(frame.payload.size())};
  std::vector<std::uint8_t> bytes(sizeof header + frame.payload.size());
  std::memcpy(bytes.data(), &header, sizeof header);
  std::ranges::copy(frame.payload, bytes.begin() + sizeof header);
  return write_all(descriptor, std::as_bytes(std::span(bytes)));
}

std::optional<Frame> read_frame(int descriptor) {
  Header header{};
  if (!read_exactly(descriptor, std::as_writable_bytes(std::span(&header, 1)))) return std::nullopt;
  if (header.size > kMostBytes) throw engine_error("the link to the runner carries something else");
  Frame frame{header.worker, std::vector<std::uint8_t>(header.size)};
  if (!read_exactly(descriptor, std::as_writable_bytes(std::span(frame.payload))))
    return std::nullopt;
  return frame;
}

}  // namespace nnlap::protocol
