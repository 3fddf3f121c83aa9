#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "core/base/error.h"

// Where an output's path leads. It is a file, which is replaced, or a stream, which is written in
// place: a pipe, a device, or an open descriptor such as /dev/stdout, whatever lies behind that.
namespace nnlap {

// The absolute path with its links followed, even to a file that does not exist yet. A descriptor
// stays /proc/PID/fd/N.
std::filesystem::path destination_of(const std::filesystem::path& path);

bool is_stream(const std::filesystem::path& path);

// Continues from where the stream stands, so that `>> log` loses nothing.
void write_to_stream(const std::filesystem::path& path, std::span<const std::byte> bytes);

// Refuses a path that could not be written, or that is read-only, even where root could write it.
void require_writable(const std::filesystem::path& path);

// With the text of the current errno.
Error cannot_write(const std::filesystem::path& path);

}  // namespace nnlap
