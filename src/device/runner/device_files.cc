#include "device/runner/device_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/protocol/frame.h"

namespace nnlap {

protocol::Missing find_missing(const protocol::FindMissing& request) {
  protocol::Missing missing;
  for (std::size_t i = 0; i < request.files.size(); ++i) {
    std::error_code absent;
    if (std::filesystem::file_size(request.files[i].path, absent) != request.files[i].size)
      missing.files.push_back(i);
  }
  return missing;
}

void receive_file(const protocol::PutFile& request, int input) {
  constexpr std::size_t kChunkBytes = 1U << 18U;
  const FileDescriptor draft(
      open(request.draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  std::optional<Error> failure;
  if (!draft) failure = errno_error(Fault::kEngine, "cannot write to the device");
  std::vector<std::byte> chunk(kChunkBytes);
  for (std::uint64_t left = request.file.size; left > 0;) {
    const auto bytes = std::span(chunk).first(std::min<std::uint64_t>(left, chunk.size()));
    if (!protocol::read_exactly(input, bytes)) throw engine_error("the file was cut short");
    if (!failure && !write_all(draft.get(), bytes))
      failure = errno_error(Fault::kEngine, "cannot write to the device");
    left -= bytes.size();
  }
  if (failure) throw Error(*failure);
  adopt_file({request.draft, request.file});
}

void adopt_file(const protocol::AdoptFile& request) {
  namespace fs = std::filesystem;
  // A power cut, as boards have, must not leave the name without the contents.
  const FileDescriptor draft(open(request.draft.c_str(), O_RDONLY | O_CLOEXEC));
  if (!draft || fdatasync(draft.get()) != 0)
    throw errno_error(Fault::kEngine, "cannot write to the device");
  if (fs::file_size(request.draft) != request.file.size)
    throw engine_error("the file did not arrive whole");
  fs::permissions(request.draft, fs::perms::owner_all);
  create_directories(fs::path(request.file.path).parent_path());
  fs::rename(request.draft, request.file.path);
}

}  // namespace nnlap
