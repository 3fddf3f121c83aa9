#include "host/planner/exec_time.h"

#include <numeric>

#include "core/base/atomic_file.h"
#include "core/plan/json_fields.h"
#include "host/schedule/cost_table.h"

namespace nnlap {
namespace {

using namespace json_fields;  // NOLINT(google-build-using-namespace)

constexpr double kUnsupportedMark = std::numeric_limits<std::int32_t>::max();
constexpr double kMicrosecond = 1000;

// onert's names, where they are not .tflite's in camel case.
constexpr auto kOnertNames = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"AVERAGE_POOL_2D", "AvgPool2D"},
     {"CONCATENATION", "Concat"},
     {"MEAN", "ReduceMean"},
     {"SUM", "ReduceSUM"},
     {"RELU", "ReLU"},
     {"RELU6", "ReLU"},
     {"RELU_N1_TO_1", "ReLU"},
     {"LEAKY_RELU", "LeakyRelu"},
     {"PRELU", "PReLU"},
     {"ELU", "ELU"},
     {"GELU", "GELU"},
     {"MAXIMUM", "Max"},
     {"MINIMUM", "Min"},
     {"PADV2", "Pad"},
     {"RSQRT", "RSqrt"},
     {"BATCH_MATMUL", "BatchMatMul"},
     {"ARG_MAX", "ArgMinMax"},
     {"ARG_MIN", "ArgMinMax"},
     {"TFLite_Detection_PostProcess", "DetectionPostProcess"}});

std::uint32_t clamped_size(double bytes) {
  return static_cast<std::uint32_t>(
      std::min<double>(bytes, std::numeric_limits<std::uint32_t>::max()));
}

// Of all its inputs and outputs, weights too.
std::uint32_t operand_bytes(const Operator& op, std::span<const TensorSpec> values) {
  double bytes = 0;
  for (const auto* ids : {&op.inputs, &op.outputs}) {
    for (const ValueId id : *ids) {
      if (id != kNoValue && values[id].has_fixed_shape())
        bytes += static_cast<double>(element_count(*values[id].shape) * size_of(values[id].type));
    }
  }
  return clamped_size(bytes);
}

double mean_of(const std::vector<double>& times) {
  return std::reduce(times.begin(), times.end()) / static_cast<double>(times.size());
}

template <typename Visit>
void for_each_member(const Json& object, const Visit& visit) {
  if (!object.is_object()) throw usage_error("an object is expected, not {}", object.type_name());
  for (const auto& member : object.items())
    in_context(fmt::format("'{}'", member.key()), [&] { visit(member.key(), member.value()); });
}

}  // namespace

std::string onert_operation_name(const std::string& type) {
  const auto* const known =
      std::ranges::find(kOnertNames, type, &decltype(kOnertNames)::value_type::first);
  if (known != kOnertNames.end()) return std::string(known->second);
  if (std::ranges::any_of(type, [](unsigned char letter) { return std::islower(letter) != 0; }))
    return type;
  std::string name;
  for (const std::string_view word : tokens(type, "_"))
    name += word == "2D" || word == "3D" || word == "ND" ? std::string(word)
                                                         : word.front() + lowercase(word.substr(1));
  return name;
}

ExecTimes ExecTimes::read(const std::filesystem::path& path) {
  ExecTimes times;
  const auto read_records = [&](const Key& key, const Json& list) {
    for (const std::vector<double>& pair : list_of(list_of(number_of))(list)) {
      if (pair.size() != 2) throw usage_error("each record must be [size, time]");
      times.records_[key][clamped_size(pair[0])] = {pair[1]};
    }
  };
  in_context(path.string(), [&] {
    for_each_member(read_file(path), [&](const std::string& backend, const Json& operations) {
      for_each_member(operations, [&](const std::string& operation, const Json& kinds) {
        for_each_member(kinds, [&](const std::string& quantized, const Json& list) {
          if (quantized != "0" && quantized != "1") throw usage_error("the key must be 0 or 1");
          read_records({backend, operation, quantized == "1"}, list);
        });
      });
    });
  });
  return times;
}

ExecTimes ExecTimes::read_earlier(const std::filesystem::path& path) {
  return exists(path) && !is_stream(path) ? read(path) : ExecTimes();
}

void ExecTimes::write(const std::filesystem::path& path) const {
  Json json = Json::object();
  for (const auto& [key, records] : records_) {
    Json& list = json[key.backend][key.operation][key.quantized ? "1" : "0"];
    for (const auto& [size, times] : records)
      list.push_back({size, std::llround(std::clamp(mean_of(times), 1.0, kUnsupportedMark))});
  }
  replace_file(path, to_text(json, -1));
}

std::string ExecTimes::id_of(const BackendSpec& backend) {
  return backend == BackendSpec{"onert", backend.variant, 1} ? backend.variant : backend.text();
}

bool ExecTimes::has(const BackendSpec& backend) const {
  return std::ranges::any_of(
      records_, [&](const auto& entry) { return entry.first.backend == id_of(backend); });
}

ExecTimes::Key ExecTimes::key_of(const BackendSpec& backend, const Operator& op,
                                 std::span<const TensorSpec> values) {
  const bool quantized = std::ranges::any_of(op.inputs, [&](ValueId id) {
    return id != kNoValue && values[id].type == ElementType::kU8 && values[id].quantization;
  });
  return {id_of(backend), onert_operation_name(op.type), quantized};
}

std::optional<double> ExecTimes::time_of(const BackendSpec& backend, const Operator& op,
                                         std::span<const TensorSpec> values) const {
  const auto found = records_.find(key_of(backend, op, values));
  if (found == records_.end()) return std::nullopt;
  const Records& records = found->second;
  if (std::ranges::any_of(
          records, [](const auto& record) { return mean_of(record.second) >= kUnsupportedMark; }))
    return kUnsupported;
  if (records.size() == 1) return mean_of(records.begin()->second) * kMicrosecond;

  const std::uint32_t size = operand_bytes(op, values);
  auto upper = records.lower_bound(size);
  if (upper == records.end()) --upper;
  if (upper == records.begin()) ++upper;
  const auto lower = std::prev(upper);
  const double share = (static_cast<double>(size) - lower->first) / (upper->first - lower->first);
  const double time = std::lerp(mean_of(lower->second), mean_of(upper->second), share);
  return std::max(time < 0 && share > 1 ? mean_of(lower->second) : time, 1.0) * kMicrosecond;
}

void ExecTimes::record(const BackendSpec& backend, const Operator& op,
                       std::span<const TensorSpec> values, double nanoseconds) {
  records_[key_of(backend, op, values)][operand_bytes(op, values)].push_back(nanoseconds /
                                                                             kMicrosecond);
}

void ExecTimes::record_transfer(const BackendSpec& from, const BackendSpec& to, double bytes,
                                double nanoseconds) {
  records_[{id_of(from), id_of(to)}][clamped_size(2 * bytes)].push_back(nanoseconds / kMicrosecond);
}

void ExecTimes::merge(const ExecTimes& newer) {
  for (const auto& [key, records] : newer.records_) {
    for (const auto& [size, times] : records) records_[key][size] = times;
  }
}

}  // namespace nnlap
