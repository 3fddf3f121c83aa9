#include "device/runner/sample_window.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace nnlap {
namespace {

FileDescriptor open_samples(const std::string& path) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw errno_error(Fault::kUsage, "cannot open " + path);
  return file;
}

}  // namespace

SampleWindow::SampleWindow(protocol::SampleCatalog catalog)
    : catalog_(std::move(catalog)),
      memory_(catalog_.window_bytes()),
      slots_(catalog_.window),
      slot_of_(catalog_.samples),
      own_file_(open_samples(catalog_.files.front())) {
  for (Slot& slot : slots_) slot.sample = catalog_.samples;
}

std::vector<HeldTensor> SampleWindow::map(std::size_t sample) {
  std::vector<HeldTensor> tensors;
  for (const protocol::CatalogEntry& entry : entries_of(sample)) {
    const auto& [type, shape] = catalog_.layouts.at(entry.layout);
    const TensorLocation location{type, shape, catalog_.files.at(entry.file), entry.offset,
                                  entry.size};
    tensors.push_back(in_context(location.path, [&] { return HeldTensor(location); }));
  }
  return tensors;
}

std::span<const TensorView> SampleWindow::fetch(
    const std::function<std::size_t(std::size_t)>& upcoming) {
  const std::size_t sample = upcoming(0);
  if (slots_[slot_of_[sample]].sample != sample) {
    time_reading_ += time_of([&] {
      for (std::size_t i = 0; i < slots_.size(); ++i) fill(i, upcoming(i));
    });
  }
  return slots_[slot_of_[sample]].views;
}

SampleWindow::Entries SampleWindow::entries_of(std::size_t sample) {
  Entries entries(catalog_.room.size());
  const auto bytes = std::as_writable_bytes(std::span(entries));
  read(0, catalog_.offset + (sample * bytes.size()), bytes);
  return entries;
}

void SampleWindow::fill(std::size_t index, std::size_t sample) {
  Slot& slot = slots_[index];
  Entries entries = entries_of(sample);
  slot.views.resize(entries.size());
  auto rest = memory_.bytes().subspan(index * (memory_.bytes().size() / slots_.size()));
  for (std::size_t input = 0; input < entries.size(); ++input) {
    const protocol::CatalogEntry& entry = entries[input];
    const auto bytes = rest.first(entry.size);
    rest = rest.subspan(catalog_.room[input]);
    if (!slot.entries.empty() && slot.entries[input] == entry) continue;
    read(entry.file, entry.offset, bytes);
    const auto& [type, shape] = catalog_.layouts.at(entry.layout);
    slot.views[input] = {type, shape, bytes};
  }
  slot.sample = sample;
  slot.entries = std::move(entries);
  slot_of_[sample] = static_cast<std::uint32_t>(index);
}

void SampleWindow::read(std::uint32_t file, std::uint64_t offset, std::span<std::byte> bytes) {
  const std::string& path = catalog_.files.at(file);
  if (file != 0 && std::exchange(other_index_, file) != file) other_file_ = open_samples(path);
  const int descriptor = (file == 0 ? own_file_ : other_file_).get();
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw errno_error(Fault::kUsage, "cannot read " + path);
    if (count == 0) throw usage_error("{}: the file ends before its tensor does", path);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

}  // namespace nnlap
