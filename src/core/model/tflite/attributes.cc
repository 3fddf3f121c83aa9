#include "core/model/tflite/attributes.h"

#include <array>

#include "core/base/limits.h"
#include "core/model/tflite/schema.h"

namespace nnlap::tflite {
namespace {

enum class Stored : std::uint8_t { kInteger, kByte, kAxes };

struct OptionField {
  std::string_view type;
  int slot;
  std::string_view name;
  Stored stored = Stored::kInteger;
  std::int32_t otherwise = 0;
};

constexpr auto kOptionFields = std::to_array<OptionField>({
    {"AVERAGE_POOL_2D", 0, "padding", Stored::kByte},
    {"AVERAGE_POOL_2D", 1, "stride_w"},
    {"AVERAGE_POOL_2D", 2, "stride_h"},
    {"AVERAGE_POOL_2D", 3, "filter_w"},
    {"AVERAGE_POOL_2D", 4, "filter_h"},
    {"CONV_2D", 0, "padding", Stored::kByte},
    {"CONV_2D", 1, "stride_w"},
    {"CONV_2D", 2, "stride_h"},
    {"CONV_2D", 4, "dilation_w", Stored::kInteger, 1},
    {"CONV_2D", 5, "dilation_h", Stored::kInteger, 1},
    {"DEPTHWISE_CONV_2D", 0, "padding", Stored::kByte},
    {"DEPTHWISE_CONV_2D", 1, "stride_w"},
    {"DEPTHWISE_CONV_2D", 2, "stride_h"},
    {"DEPTHWISE_CONV_2D", 5, "dilation_w", Stored::kInteger, 1},
    {"DEPTHWISE_CONV_2D", 6, "dilation_h", Stored::kInteger, 1},
    {"MAX_POOL_2D", 0, "padding", Stored::kByte},
    {"MAX_POOL_2D", 1, "stride_w"},
    {"MAX_POOL_2D", 2, "stride_h"},
    {"MAX_POOL_2D", 3, "filter_w"},
    {"MAX_POOL_2D", 4, "filter_h"},
    {"CONCATENATION", 0, "axis"},
    {"GATHER", 0, "axis"},
    {"GATHER", 1, "batch_dims"},
    {"MEAN", 0, "keepdims", Stored::kByte},
    {"PACK", 1, "axis"},
    {"REDUCE_MAX", 0, "keepdims", Stored::kByte},
    {"REDUCE_MIN", 0, "keepdims", Stored::kByte},
    {"REDUCE_PROD", 0, "keepdims", Stored::kByte},
    {"REVERSE_SEQUENCE", 0, "time_axis"},
    {"SQUEEZE", 0, "axes", Stored::kAxes},
    {"STRIDED_SLICE", 0, "begin_mask"},
    {"STRIDED_SLICE", 1, "end_mask"},
    {"STRIDED_SLICE", 2, "ellipsis_mask"},
    {"STRIDED_SLICE", 3, "new_axis_mask"},
    {"STRIDED_SLICE", 4, "shrink_axis_mask"},
    {"SUM", 0, "keepdims", Stored::kByte},
    {"UNPACK", 1, "axis"},
});

// A table whose fields all have their default values may be left out.
std::vector<std::int64_t> read_field(const OptionField& field, const FlatTable& entry) {
  const auto options = entry.table(OperatorSlot::kOptions);
  if (field.stored == Stored::kAxes) {
    auto axes = options ? options->integers(field.slot) : std::vector<std::int64_t>();
    limits::kRank.require(axes.size());
    return axes;
  }
  if (!options) return {field.otherwise};
  return {field.stored == Stored::kByte
              ? options->scalar<std::uint8_t>(field.slot)
              : options->scalar<std::int32_t>(field.slot, field.otherwise)};
}

}  // namespace

std::vector<Attribute> read_attributes(std::string_view type, const FlatTable& entry) {
  std::vector<Attribute> attributes;
  for (const OptionField& field : kOptionFields) {
    if (field.type == type)
      attributes.push_back({.name = std::string(field.name), .integers = read_field(field, entry)});
  }
  return attributes;
}

}  // namespace nnlap::tflite
