#include "host/accuracy/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/error.h"

namespace nnlap::accuracy {
namespace {

// A list is its length, and then for each tensor a Heading, the dimensions and the elements.
struct Heading {
  std::uint64_t type;
  std::uint64_t rank;
  std::uint64_t bytes;
};

class SpoolReader {
 public:
  SpoolReader(int descriptor, std::int64_t offset) : descriptor_(descriptor), offset_(offset) {}

  void read(std::span<std::byte> into) {
    while (!into.empty()) {
      const ssize_t count = pread(descriptor_, into.data(), into.size(), offset_);
      if (count <= 0) throw errno_error(Fault::kEngine, "cannot read a temporary file");
      offset_ += count;
      into = into.subspan(count);
    }
  }

  template <typename Value>
  Value read() {
    Value value{};
    read(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  Tensor read_tensor() {
    const auto heading = read<Heading>();
    const auto type = static_cast<ElementType>(heading.type);
    Shape shape(heading.rank);
    read(std::as_writable_bytes(std::span(shape)));
    if (size_of(type) == 0) {
      std::vector<std::byte> bytes(heading.bytes);
      read(bytes);
      return Tensor(TensorView{type, shape, bytes});
    }
    Tensor tensor(type, shape);
    read(tensor.bytes());
    return tensor;
  }

 private:
  int descriptor_;
  std::int64_t offset_;
};

}  // namespace

bool Spool::open() {
  const std::filesystem::path folder = temporary_files_folder();
  std::string path = folder / "nnlap-spool-XXXXXX";
  file_ = FileDescriptor(mkostemp(path.data(), O_CLOEXEC));
  if (file_) unlink(path.c_str());
  std::error_code unknown;
  room_ = file_ ? std::min<std::uint64_t>(room_, space(folder, unknown).available / 2) : 0;
  return room_ != 0;
}

void Spool::keep(std::size_t key, const verify::Tensors& tensors) {
  if (room_ == 0 || (!file_ && !open())) return;
  const std::uint64_t start = size_;
  const auto write = [&](std::span<const std::byte> bytes) {
    if (bytes.size() > room_ || !write_all(file_.get(), bytes)) {
      seal();
      return false;
    }
    size_ += bytes.size();
    room_ -= bytes.size();
    return true;
  };
  const std::uint64_t count = tensors.size();
  if (!write(std::as_bytes(std::span(&count, 1)))) return;
  for (const HeldTensor& tensor : tensors) {
    const Heading heading{static_cast<std::uint64_t>(tensor->type), tensor->shape.size(),
                          tensor->bytes.size()};
    if (!write(std::as_bytes(std::span(&heading, 1))) ||
        !write(std::as_bytes(std::span(tensor->shape))) || !write(tensor->bytes))
      return;
  }
  if (offsets_.size() <= key) offsets_.resize(key + 1, -1);
  offsets_[key] = static_cast<std::int64_t>(start);
}

std::optional<verify::Tensors> Spool::find(std::size_t key) const {
  if (key >= offsets_.size() || offsets_[key] < 0) return std::nullopt;
  SpoolReader reader(file_.get(), offsets_[key]);
  verify::Tensors tensors;
  for (auto left = reader.read<std::uint64_t>(); left > 0; --left)
    tensors.emplace_back(reader.read_tensor());
  return tensors;
}

}  // namespace nnlap::accuracy
