#include "core/model/tflite/attributes.h"

#include <array>

#include "core/base/limits.h"
#include "core/model/tflite/schema.h"

namespace nnlap::tflite {
namespace {

enum class Stored : std::uint8_t { kInteger, kBool, kAxes };

struct OptionField {
  std::string_view type;
  int slot;
  std::string_view name;
  Stored stored = Stored::kInteger;
};

constexpr auto kOptionFields = std::to_array<OptionField>({
    {"CONCATENATION", 0, "axis"},
    {"GATHER", 0, "axis"},
    {"GATHER", 1, "batch_dims"},
    {"MEAN", 0, "keepdims", Stored::kBool},
    {"PACK", 1, "axis"},
    {"REDUCE_MAX", 0, "keepdims", Stored::kBool},
    {"REDUCE_MIN", 0, "keepdims", Stored::kBool},
    {"REDUCE_PROD", 0, "keepdims", Stored::kBool},
    {"REVERSE_SEQUENCE", 0, "time_axis"},
    {"SQUEEZE", 0, "axes", Stored::kAxes},
    {"STRIDED_SLICE", 0, "begin_mask"},
    {"STRIDED_SLICE", 1, "end_mask"},
    {"STRIDED_SLICE", 2, "ellipsis_mask"},
    {"STRIDED_SLICE", 3, "new_axis_mask"},
    {"STRIDED_SLICE", 4, "shrink_axis_mask"},
    {"SUM", 0, "keepdims", Stored::kBool},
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
  if (!options) return {0};
  return {field.stored == Stored::kBool ? options->scalar<std::uint8_t>(field.slot)
                                        : options->scalar<std::int32_t>(field.slot)};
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
