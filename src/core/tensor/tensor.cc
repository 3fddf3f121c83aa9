#include "core/tensor/tensor.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

using StringLength = std::uint32_t;

// Filling a buffer of this size takes longer in page faults than in copying.
constexpr std::size_t kHugeFrom = std::size_t{64} << 20U;

void prefer_huge_pages(void* data, std::size_t size) {
  const auto page = static_cast<std::size_t>(getpagesize());
  if (std::align(page, page, data, size) != nullptr) madvise(data, size, MADV_HUGEPAGE);
}

}  // namespace

std::vector<std::string_view> TensorView::strings() const {
  std::vector<std::string_view> found;
  for (std::string_view rest = as_text(bytes); rest.size() >= sizeof(StringLength);) {
    StringLength length = 0;
    std::memcpy(&length, rest.data(), sizeof length);
    found.push_back(rest.substr(sizeof length, length));
    rest.remove_prefix(sizeof length + found.back().size());
  }
  return found;
}

std::size_t byte_size(ElementType type, std::span<const std::int64_t> shape) {
  return static_cast<std::size_t>(element_count(shape)) * size_of(type);
}

AlignedBuffer::AlignedBuffer(std::size_t size) : size_(size) {
  void* data = nullptr;
  if (posix_memalign(&data, kAlignment, size + kAlignment) != 0) {
    throw engine_error("out of memory: cannot allocate {} bytes for a tensor", size);
  }
  data_.reset(static_cast<std::byte*>(data));
  if (size >= kHugeFrom) prefer_huge_pages(data, size);
  std::memset(data_.get() + size, 0, kAlignment);
}

Tensor::Tensor(ElementType type, Shape shape, std::size_t size)
    : storage_(size), view_{type, std::move(shape), storage_.bytes()} {}

Tensor::Tensor(ElementType type, Shape shape)
    : storage_(byte_size(type, shape)), view_{type, std::move(shape), storage_.bytes()} {}

Tensor::Tensor(const TensorView& original)
    : Tensor(original.type, original.shape, original.bytes.size()) {
  copy_bytes(original.bytes, bytes());
}

Tensor Tensor::of_strings(Shape shape, std::span<const std::string_view> strings) {
  std::size_t size = 0;
  for (const std::string_view string : strings) size += sizeof(StringLength) + string.size();
  Tensor tensor(ElementType::kString, std::move(shape), size);
  std::byte* next = tensor.bytes().data();
  for (const std::string_view string : strings) {
    const auto length = static_cast<StringLength>(string.size());
    std::memcpy(next, &length, sizeof length);
    next = std::ranges::copy(std::as_bytes(std::span(string)), next + sizeof length).out;
  }
  return tensor;
}

bool Tensor::assign(const TensorView& other) {
  if (other.type != view_.type || other.shape != view_.shape ||
      other.bytes.size() != view_.bytes.size()) {
    *this = Tensor(other);
    return true;
  }
  copy_bytes(other.bytes, bytes());
  return false;
}

}  // namespace nnlap
