#include "host/planner/cost_cache.h"

#include "core/base/atomic_file.h"
#include "core/base/folders.h"
#include "core/base/hash.h"
#include "core/plan/json_fields.h"

namespace nnlap {
namespace {

using namespace json_fields;  // NOLINT(google-build-using-namespace)

constexpr std::size_t kCostFormat = 1;

std::string subject_of(const Description& subject) {
  std::vector<std::string> shapes;
  for (const TensorRecord& input : subject.inputs) shapes.push_back(format_shape(input.shape));
  const DeviceInfo& device = subject.device;
  return fmt::format("model {}, signature '{}', inputs {}; CPUs {} of {} ({})", subject.model.hash,
                     subject.model.signature, join(shapes), format_cpus(device.cpus), device.cpu,
                     device.architecture);
}

SegmentTimes read_segment_times(const Json& json) {
  const std::vector<double> times = list_of(number_of)(json);
  if (times.size() != 3) throw usage_error("three times are expected");
  return {times[0], times[1], times[2]};
}

CostRecord read_record(const Json& json) {
  CostRecord record{field(json, "placement", text_of), field(json, "yardstick", text_of),
                    field(json, "yardstick_ns", number_of), field(json, "ns", number_of),
                    field(json, "segments_ns", list_of(read_segment_times))};
  if (record.time == 0 || record.yardstick_time == 0)
    throw usage_error("a run cannot take no time");
  return record;
}

}  // namespace

CostCache::CostCache(const Description& subject, const std::filesystem::path& folder,
                     bool start_afresh, Notices& notices)
    : subject_(subject_of(subject)), notices_(&notices) {
  path_ = folder / (content_hash(std::array{std::as_bytes(std::span(subject_))}) + ".json");
  remove_leftovers(folder);
  if (start_afresh || !exists(path_)) return;
  try {
    load();
  } catch (const Error& error) {
    notices.note(
        fmt::format("the costs in {} were measured again: {}", path_.string(), error.message()));
  }
}

const CostRecord* CostCache::find(const std::string& placement,
                                  const std::string& yardstick) const {
  const auto found = std::ranges::find_if(records_, [&](const CostRecord& record) {
    return record.placement == placement && record.yardstick == yardstick;
  });
  return found == records_.end() ? nullptr : &*found;
}

void CostCache::add(CostRecord record) {
  records_.push_back(std::move(record));
  save();
}

const std::vector<double>* CostCache::profile_of(const std::string& backend) const {
  const auto found = profiles_.find(backend);
  return found == profiles_.end() ? nullptr : &found->second;
}

void CostCache::set_profile(const std::string& backend, std::vector<double> times) {
  profiles_[backend] = std::move(times);
  save();
}

const std::vector<std::size_t>* CostCache::refusals_of(const std::string& backend) const {
  const auto found = refusals_.find(backend);
  return found == refusals_.end() ? nullptr : &found->second;
}

void CostCache::set_refusals(const std::string& backend, std::vector<std::size_t> operators) {
  refusals_[backend] = std::move(operators);
  save();
}

void CostCache::load() {
  const Json json = read_file(path_);
  if (field(json, "nnlap_costs", count_in) != kCostFormat)
    throw usage_error("it is in another format");
  const auto read_refusal = [](const Json& entry) {
    return std::pair(field(entry, "backend", text_of),
                     field(entry, "operators", list_of(count_in)));
  };
  const auto read_profile = [](const Json& entry) {
    return std::pair(field(entry, "backend", text_of),
                     field(entry, "operators_ns", list_of(number_of)));
  };
  const auto profiles = optional_field(json, "profiles", list_of(read_profile));
  const auto refusals = field(json, "refusals", list_of(read_refusal));
  records_ = field(json, "trials", list_of(read_record));
  refusals_.insert(refusals.begin(), refusals.end());
  if (profiles) profiles_.insert(profiles->begin(), profiles->end());
}

void CostCache::save() const {
  Json json{{"nnlap_costs", kCostFormat},
            {"subject", subject_},
            {"refusals", Json::array()},
            {"profiles", Json::array()},
            {"trials", Json::array()}};
  for (const auto& [backend, times] : profiles_)
    json["profiles"].push_back({{"backend", backend}, {"operators_ns", times}});
  for (const auto& [backend, operators] : refusals_)
    json["refusals"].push_back({{"backend", backend}, {"operators", operators}});
  for (const CostRecord& record : records_) {
    if (record.disturbed) continue;
    Json segments = Json::array();
    for (const auto& [start, transfer, time] : record.segments)
      segments.push_back({start, transfer, time});
    json["trials"].push_back({{"placement", record.placement},
                              {"yardstick", record.yardstick},
                              {"yardstick_ns", record.yardstick_time},
                              {"ns", record.time},
                              {"segments_ns", std::move(segments)}});
  }
  try {
    create_directories(path_.parent_path());
    replace_file(path_, to_text(json, -1));
  } catch (const std::exception&) {
    notices_->note("the costs were not saved: " + current_error().message());
  }
}

}  // namespace nnlap
