#include "device/engine/litert/output_buffer.h"

#include <algorithm>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "device/engine/dynamic_outputs.h"

namespace nnlap::litert {
namespace {

// Fresh memory starts with this, so that an output that was never written can be told.
constexpr std::string_view kUnwritten = "\x9d\x3a\xe7\x51\xc4\x0b\x86\xf2";

}  // namespace

OutputBuffer::OutputBuffer(const Api& api, TensorSpec spec)
    : api_(&api),
      spec_(std::move(spec)),
      spare_(spec_.data_shaped || spec_.type == ElementType::kString ? kDynamicOutputBytes : 0) {}

void OutputBuffer::fit(Shape planned) {
  std::ranges::replace(planned, kFreeDimension, 1);
  const std::size_t size = std::max(byte_size(spec_.type, planned), spare_);
  const bool is_new = buffer_.get() == nullptr;
  if (!is_new && size == buffer_.bytes().size()) return;
  if (is_new || size > memory_.bytes().size()) {
    // An output of free shape gets spare room, since a later reallocation would be timed.
    memory_ = AlignedBuffer(std::max(size, spec_.has_fixed_shape() ? 0 : kDynamicOutputBytes));
    const std::string_view mark = kUnwritten.substr(0, memory_.bytes().size());
    copy_bytes(std::as_bytes(std::span(mark)), memory_.bytes());
    is_marked_ = true;
  }
  buffer_ = Buffer(*api_, spec_.type, planned, memory_.bytes().first(size));
}

void OutputBuffer::bind(std::span<std::byte> memory) {
  buffer_ = Buffer(*api_, spec_.type, *spec_.shape, memory);
  is_marked_ = false;
}

bool OutputBuffer::grow(Shape reached) {
  const bool outgrown =
      is_fixed(reached) && byte_size(spec_.type, reached) > buffer_.bytes().size();
  if (spare_ == kMostDynamicOutputBytes || (spare_ == 0 && (spec_.has_fixed_shape() || !outgrown)))
    return false;
  spare_ = kMostDynamicOutputBytes;
  fit(std::move(reached));
  return true;
}

bool OutputBuffer::looks_unwritten() {
  return std::exchange(is_marked_, false) &&
         kUnwritten.starts_with(as_text(buffer_.bytes()).substr(0, kUnwritten.size()));
}

TensorView OutputBuffer::read(const Shape& shape, std::span<const std::byte> bytes) {
  if (element_count(shape) > 0 && as_text(bytes).starts_with(kUnwritten) && spare_ > 0)
    throw engine_error("LiteRT cannot hand over output '{}', which is resized as it runs",
                       spec_.name);
  if (spec_.type == ElementType::kString)
    return strings_.emplace(unpack_strings(shape, bytes)).view();
  const std::size_t size = byte_size(spec_.type, shape);
  if (size > bytes.size()) throw engine_error("output '{}' outgrew its buffer", spec_.name);
  return {spec_.type, shape, bytes.first(size)};
}

}  // namespace nnlap::litert
