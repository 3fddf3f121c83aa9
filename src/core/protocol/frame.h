#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace nnlap::protocol {

inline constexpr std::uint32_t kSupervisor = 0;

// An encoded message, and the worker that it is for or from. The supervisor passes workers' frames
// on without reading them.
struct Frame {
  std::uint32_t worker = kSupervisor;
  std::vector<std::uint8_t> payload;
};

// False if the other end has gone.
[[nodiscard]] bool write_frame(int descriptor, const Frame& frame);

// Nothing if the other end has gone.
std::optional<Frame> read_frame(int descriptor);

// False if the stream ends first.
[[nodiscard]] bool read_exactly(int descriptor, std::span<std::byte> bytes);

}  // namespace nnlap::protocol
