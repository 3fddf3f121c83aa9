#include "core/model/gguf/header.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/base/bytes.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/gguf/tensor_types.h"

namespace nnlap::gguf {
namespace {

// By a value's type: how it is stored, and in how many bytes.
enum class Storage : std::uint8_t { kUnsigned, kSigned, kReal, kString, kArray };
struct ValueType {
  Storage storage;
  std::size_t size;  // The least, for a string or an array.
};
constexpr auto kValueTypes = std::to_array<ValueType>({
    {Storage::kUnsigned, 1},
    {Storage::kSigned, 1},
    {Storage::kUnsigned, 2},
    {Storage::kSigned, 2},
    {Storage::kUnsigned, 4},
    {Storage::kSigned, 4},
    {Storage::kReal, 4},
    {Storage::kUnsigned, 1},
    {Storage::kString, 8},
    {Storage::kArray, 12},
    {Storage::kUnsigned, 8},
    {Storage::kSigned, 8},
    {Storage::kReal, 8},
});

bool is_integer(ValueType type) {
  return type.storage == Storage::kUnsigned || type.storage == Storage::kSigned;
}

std::int64_t integer_in(std::span<const std::byte> bytes, ValueType type) {
  const bool is_negative =
      type.storage == Storage::kSigned && static_cast<std::int8_t>(bytes[type.size - 1]) < 0;
  std::int64_t value = is_negative ? -1 : 0;
  std::memcpy(&value, bytes.data(), type.size);
  return value;
}

Error truncated_before(std::string_view what) {
  return usage_error("the file is truncated: it ends before {} does", what)
      .with_hint("download or copy it again");
}

template <typename... Args>
Error damaged(fmt::format_string<Args...> format, Args&&... args) {
  return usage_error("the file is damaged: {}", fmt::format(format, std::forward<Args>(args)...));
}

class HeaderReader {
 public:
  HeaderReader(std::span<const std::byte> file, GraphAllowance& allowance)
      : file_(file), allowance_(&allowance) {}

  Header read() {
    require_known_version();
    const auto tensors = number<std::uint64_t>();
    const auto keys = number<std::uint64_t>();
    limits::kTensors.require(tensors);
    limits::kKeys.require(keys);
    Header header;
    for (std::uint64_t i = 0; i < keys; ++i) {
      const std::string_view key = string();
      header.metadata.add(key, value(key, number<std::uint32_t>(), 0));
    }
    for (std::uint64_t i = 0; i < tensors; ++i) header.tensors.push_back(tensor());
    return header;
  }

  std::size_t position() const { return position_; }

 private:
  std::span<const std::byte> take(std::uint64_t size) {
    if (size > file_.size() - position_) throw truncated_before("its header");
    allowance_->count_bytes(size);
    position_ += size;
    return file_.subspan(position_ - size, size);
  }

  template <typename Number>
  Number number() {
    Number value{};
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view string() { return as_text(take(number<std::uint64_t>())); }

  void require_known_version() {
    if (as_text(take(4)) != "GGUF") throw usage_error("this is not a GGUF file");
    const auto version = number<std::uint32_t>();
    if (version == 2 || version == 3) return;
    if (version != 0 && version % (1U << 24U) == 0) {
      throw usage_error("this GGUF file is big-endian, and nnlap reads only little-endian ones")
          .with_hint("`gguf-convert-endian FILE little`, from the gguf package, converts it");
    }
    throw usage_error("this is version {} of GGUF, and nnlap reads versions 2 and 3", version);
  }

  static ValueType value_type(std::string_view key, std::uint32_t type) {
    if (type >= kValueTypes.size()) throw damaged("key '{}' has a value of type {}", key, type);
    return kValueTypes.at(type);
  }

  MetadataValue value(std::string_view key, std::uint32_t type, std::uint64_t depth) {
    const auto [storage, size] = value_type(key, type);
    if (storage == Storage::kString) return {type, std::nullopt, take(number<std::uint64_t>())};
    if (storage != Storage::kArray) return {type, std::nullopt, take(size)};

    limits::kNesting.require(depth + 1);
    const auto inner = number<std::uint32_t>();
    const auto count = number<std::uint64_t>();
    const ValueType element = value_type(key, inner);
    if (count > file_.size() / element.size) throw truncated_before("its header");
    if (element.storage != Storage::kString && element.storage != Storage::kArray)
      return {inner, count, take(count * element.size)};
    for (std::uint64_t i = 0; i < count; ++i) value(key, inner, depth + 1);
    return {inner, count};
  }

  StoredTensor tensor() {
    allowance_->count_tensor();
    StoredTensor tensor{string()};
    const auto rank = number<std::uint32_t>();
    if (rank > StoredTensor::kMostRank)
      throw damaged("tensor '{}' has {} dimensions", tensor.name, rank);
    for (std::int64_t& size : std::span(tensor.sizes).first(rank)) {
      size = number<std::int64_t>();
      if (size < 0 || __builtin_mul_overflow(tensor.weights, size, &tensor.weights))
        throw damaged("tensor '{}' has an impossible shape", tensor.name);
    }
    tensor.type = number<std::uint32_t>();
    tensor.offset = number<std::uint64_t>();
    return tensor;
  }

  std::span<const std::byte> file_;
  GraphAllowance* allowance_;
  std::size_t position_ = 0;
};

// The tensor's size, if it fits into `room` bytes.
std::optional<std::int64_t> size_within(const StoredTensor& tensor, std::int64_t room) {
  const TensorType* const type = find_tensor_type(tensor.type);
  if (type == nullptr) {
    constexpr std::int64_t kMostWeightsInAByte = 64;  // No type comes near.
    return tensor.weights / kMostWeightsInAByte <= room ? std::optional(room) : std::nullopt;
  }
  if (tensor.sizes.front() % type->block_weights != 0) {
    throw damaged("tensor '{}' has rows of {} weights, which do not fill blocks of {}", tensor.name,
                  tensor.sizes.front(), type->name);
  }
  const std::int64_t blocks = tensor.weights / type->block_weights;
  if (blocks > room / type->block_bytes) return std::nullopt;
  return blocks * type->block_bytes;
}

void measure_tensors(std::span<StoredTensor> tensors, std::uint64_t data_size,
                     std::uint64_t alignment) {
  std::ranges::sort(tensors, {}, [](const StoredTensor& tensor) {
    return std::pair(tensor.offset, tensor.weights);
  });
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    StoredTensor& tensor = tensors[i];
    if (tensor.offset % alignment != 0) throw damaged("tensor '{}' is not aligned", tensor.name);
    const std::uint64_t end =
        i + 1 < tensors.size() ? std::min(tensors[i + 1].offset, data_size) : data_size;
    const auto size = tensor.offset <= end
                          ? size_within(tensor, static_cast<std::int64_t>(end - tensor.offset))
                          : std::nullopt;
    if (!size && end == data_size) throw truncated_before(fmt::format("tensor '{}'", tensor.name));
    if (!size) throw damaged("tensors '{}' and '{}' overlap", tensor.name, tensors[i + 1].name);
    tensor.bytes = *size;
  }
}

}  // namespace

void Metadata::add(std::string_view key, MetadataValue value) {
  if (!values_.emplace(key, value).second) throw damaged("it has the key '{}' twice", key);
}

const MetadataValue* Metadata::find(std::string_view key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? nullptr : &found->second;
}

bool Metadata::has_key_starting(std::string_view prefix) const {
  const auto next = values_.lower_bound(prefix);
  return next != values_.end() && next->first.starts_with(prefix);
}

std::string_view Metadata::text(std::string_view key) const {
  const MetadataValue* const value = find(key);
  const bool is_text =
      value != nullptr && !value->count && kValueTypes.at(value->type).storage == Storage::kString;
  return is_text ? as_text(value->bytes) : "";
}

std::optional<std::int64_t> Metadata::integer(std::string_view key) const {
  const MetadataValue* const value = find(key);
  if (value == nullptr || value->count || !is_integer(kValueTypes.at(value->type)))
    return std::nullopt;
  return integer_in(value->bytes, kValueTypes.at(value->type));
}

std::optional<std::int64_t> Metadata::length(std::string_view key) const {
  const MetadataValue* const value = find(key);
  return value != nullptr ? value->count : std::nullopt;
}

std::optional<double> Metadata::sum(std::string_view key) const {
  const MetadataValue* const value = find(key);
  if (value == nullptr || !value->count || !is_integer(kValueTypes.at(value->type)))
    return std::nullopt;
  const ValueType type = kValueTypes.at(value->type);
  double total = 0;
  for (std::size_t start = 0; start < value->bytes.size(); start += type.size)
    total += static_cast<double>(integer_in(value->bytes.subspan(start), type));
  return total;
}

Header read_header(std::span<const std::byte> file, GraphAllowance& allowance) {
  constexpr std::int64_t kUsualAlignment = 32;
  HeaderReader reader(file, allowance);
  Header header = reader.read();
  const auto alignment = static_cast<std::uint64_t>(
      header.metadata.integer("general.alignment").value_or(kUsualAlignment));
  if (!std::has_single_bit(alignment)) throw damaged("its alignment is {}", alignment);
  const std::size_t data_start = std::min(round_up(reader.position(), alignment), file.size());
  measure_tensors(header.tensors, file.size() - data_start, alignment);
  return header;
}

}  // namespace nnlap::gguf
