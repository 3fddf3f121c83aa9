#include "core/plan/plan_file.h"

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/plan/json_fields.h"
#include "core/plan/tunables.h"

namespace nnlap {
namespace {

using namespace json_fields;  // NOLINT(google-build-using-namespace)

constexpr std::size_t kPlanFormat = 1;
constexpr std::size_t kMostLanes = 256;

void add_prediction(Json& object, std::optional<double> nanoseconds) {
  if (nanoseconds) object["predicted_ms"] = to_milliseconds(std::round(*nanoseconds));
}

Json segment_json(const PlacedSegment& segment, Executor executor) {
  Json json{{"backend", segment.backend.text()}, {"operators", format_ranges(segment.operators)}};
  if (has_lanes(executor)) json["worker"] = segment.lane;
  if (executor == Executor::kParallel && segment.alone) json["alone"] = true;
  add_prediction(json, segment.predicted);
  return json;
}

// A misspelt key would otherwise run another plan than the one that was meant.
void refuse_other_keys(const Json& object, std::string_view known) {
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::count(tokens(known), key) == 0)
      throw usage_error("'{}' is not a key of a plan", key)
          .with_hint(fmt::format("the keys there are: {}", known));
  }
}

double read_prediction(const Json& milliseconds) { return number_of(milliseconds) * kMillisecond; }

Shape read_shape(const Json& sizes) {
  const auto list = list_of(count_in)(sizes);
  Shape shape(list.begin(), list.end());
  element_count(shape);
  return shape;
}

std::vector<IndexRange> read_operators(const Json& value) {
  const std::string text = value.is_array() ? join(list_of(text_of)(value), ",") : text_of(value);
  if (lowercase(trim(text)) == "all") return {};
  if (const auto ranges = parse_ranges(text)) return *ranges;
  throw usage_error("'{}' is neither 'all' nor indices such as 0-12,15", text);
}

std::size_t read_small_count(const Json& value) {
  const std::size_t count = count_in(value);
  if (count > kMostLanes) throw usage_error("{} is more than {}", count, kMostLanes);
  return count;
}

PlacedSegment read_segment(const Json& json) {
  PlacedSegment segment{parse_backend_spec(field(json, "backend", text_of)),
                        field(json, "operators", read_operators),
                        optional_field(json, "worker", read_small_count).value_or(0),
                        optional_field(json, "alone", truth_of).value_or(false),
                        optional_field(json, "predicted_ms", read_prediction)};
  refuse_other_keys(json, "backend operators worker alone predicted_ms");
  return segment;
}

LearnedTensor read_tensor(const Json& json) {
  const std::string name = field(json, "type", text_of);
  const auto type = element_type_named(name);
  if (!type) throw usage_error("there is no type named '{}'", name);
  return {field(json, "operator", count_in), field(json, "output", count_in), *type,
          field(json, "shape", read_shape)};
}

PlanSubject read_subject(const Json& json) {
  const auto read_input = [](const Json& input) {
    return std::pair(field(input, "name", text_of), field(input, "shape", read_shape));
  };
  return {optional_field(json, "file", text_of).value_or(""), field(json, "hash", text_of),
          optional_field(json, "signature", text_of).value_or(""),
          field(json, "inputs", list_of(read_input))};
}

PlanDevice read_device(const Json& json) {
  return {field(json, "cpu", text_of), field(json, "architecture", text_of),
          field(json, "cpus", count_in)};
}

PlanFile read_plan(const Json& json) {
  if (!json.contains("nnlap_plan")) {
    throw usage_error("it is not a plan: it has no 'nnlap_plan'")
        .with_hint("`nnlap plan` and --save-plan write one");
  }
  if (const std::size_t format = field(json, "nnlap_plan", count_in); format != kPlanFormat) {
    throw usage_error("it is in format {}, and this nnlap reads format {}", format, kPlanFormat)
        .with_hint("upgrade nnlap");
  }
  refuse_other_keys(json,
                    "nnlap_plan nnlap model device executor streams predicted_ms segments tensors");
  PlanFile plan{
      field(json, "model", read_subject),
      field(json, "device", read_device),
      {parse_executor(field(json, "executor", text_of)),
       field(json, "segments", list_of(read_segment)),
       optional_field(json, "tensors", list_of(read_tensor)).value_or(std::vector<LearnedTensor>()),
       std::max(1, static_cast<int>(optional_field(json, "streams", read_small_count).value_or(1))),
       optional_field(json, "predicted_ms", read_prediction)}};
  if (plan.placement.segments.empty()) throw usage_error("it has no segments");
  if (plan.placement.is_whole() && !plan.placement.segments.front().operators.empty())
    throw usage_error("its one segment runs the whole model, so its 'operators' must be \"all\"");
  return plan;
}

}  // namespace

std::string device_mismatch(const PlanDevice& planned, const PlanDevice& actual) {
  const auto describe = [](const PlanDevice& device) {
    return fmt::format("{} of {} ({})", count_of(static_cast<std::int64_t>(device.cpus), "CPU"),
                       device.cpu, device.architecture);
  };
  return planned == actual ? ""
                           : fmt::format("the plan was made for {}, and this is {}",
                                         describe(planned), describe(actual));
}

std::string to_json(const PlanFile& plan) {
  const auto& [subject, device, placement] = plan;
  Json inputs = Json::array();
  for (const auto& [name, shape] : subject.inputs)
    inputs.push_back({{"name", name}, {"shape", shape}});
  Json json{{"nnlap_plan", kPlanFormat},
            {"nnlap", kVersion},
            {"model",
             {{"file", subject.model},
              {"hash", subject.hash},
              {"signature", subject.signature},
              {"inputs", inputs}}},
            {"device",
             {{"cpu", device.cpu}, {"architecture", device.architecture}, {"cpus", device.cpus}}},
            {"executor", name_of(placement.executor)}};
  if (placement.streams > 1) json["streams"] = placement.streams;
  add_prediction(json, placement.predicted);
  for (const PlacedSegment& segment : placement.segments)
    json["segments"].push_back(segment_json(segment, placement.executor));
  for (const auto& [op, output, type, shape] : placement.tensors)
    json["tensors"].push_back(
        {{"operator", op}, {"output", output}, {"type", name_of(type)}, {"shape", shape}});
  return to_text(json);
}

PlanFile read_plan_file(const std::filesystem::path& path, bool trusted) {
  return in_context(path.string(), [&] {
    PlanFile plan = read_plan(read_file(path));
    for (const PlacedSegment& segment : plan.placement.segments) {
      const BackendSpec& backend = segment.backend;
      if (trusted || (backend.library.empty() && backend.operator_libraries.empty() &&
                      without_tunables(backend).settings.empty()))
        continue;
      throw usage_error(
          "its backend '{}' has lib=, ops= or set.KEY=, which can load code or write files",
          backend.text())
          .with_hint(
              "if you trust the plan, say so with --trust-plan, or NNLAP_TRUST_PLAN in libnnlap");
    }
    return plan;
  });
}

std::vector<std::string> input_names(const PlanSubject& subject) {
  std::vector<std::string> names;
  for (const auto& [name, shape] : subject.inputs) names.push_back(name);
  return names;
}

void require_same_subject(const PlanSubject& planned, const PlanSubject& actual) {
  constexpr const char* kPlanAgain = "make a plan for this one, with `nnlap plan`";
  if (planned.hash != actual.hash) {
    throw usage_error("the plan is for another model: {} with hash {}, not {} with hash {}",
                      planned.model, planned.hash, actual.model, actual.hash)
        .with_hint(kPlanAgain);
  }
  if (planned.signature != actual.signature) {
    throw usage_error("the plan is for signature '{}', not '{}'", planned.signature,
                      actual.signature)
        .with_hint(kPlanAgain);
  }
  if (input_names(planned) != input_names(actual)) {
    throw usage_error("the plan is for the inputs {}, not {}", join(input_names(planned)),
                      join(input_names(actual)))
        .with_hint("give the same optional inputs as when it was made, or plan again");
  }
  for (std::size_t i = 0; i < actual.inputs.size(); ++i) {
    const auto& [name, shape] = actual.inputs[i];
    if (shape == planned.inputs[i].second) continue;
    throw usage_error("the plan is for input '{}' of shape {}, not {}", name,
                      format_shape(planned.inputs[i].second), format_shape(shape))
        .with_hint(kPlanAgain);
  }
}

}  // namespace nnlap
