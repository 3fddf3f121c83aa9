#include <array>

#include "host/result/checkup.h"
#include "host/result/document.h"

namespace nnlap {
namespace {

using document::add_text;
using document::array_of;
using document::Json;

Json machine_json(const DeviceInfo& machine) {
  Json json = document::device_json(machine);
  add_text(json, "cpu_features", machine.cpu_features);
  return json;
}

Json checkup_item_json(const CheckupItem& item) {
  constexpr std::array kParts{"runner", "cpus", "sensors", "backends"};
  constexpr std::array kHealths{"pass", "absent", "fail", "not_tried"};
  const Symptom& symptom = item.symptom;
  Json json{{"part", kParts.at(static_cast<std::size_t>(item.part))},
            {"name", item.name},
            {"status", kHealths.at(static_cast<std::size_t>(symptom.health))},
            {"detail", symptom.detail}};
  add_text(json, "link_output", symptom.link_output);
  add_text(json, symptom.health == Health::kFail ? "remedy" : "cost", symptom.advice);
  add_text(json, "library", symptom.library);
  document::add_milliseconds(json, "time_ms", item.time);
  return json;
}

Json sensor_record_json(const SensorRecord& sensor) {
  Json json{{"kind", sensor.kind}, {"name", sensor.name}, {"reading", sensor.reading}};
  add_text(json, "ignored", sensor.ignored);
  return json;
}

const char* checkup_status(const Checkup& checkup) {
  if (checkup.interrupted) return "interrupted";
  return checkup.count(Health::kFail) == 0 ? "pass" : "fail";
}

}  // namespace

std::string to_json(const Checkup& checkup) {
  Json json{{"nnlap_doctor", 1},
            {"nnlap", kVersion},
            {"status", checkup_status(checkup)},
            {"address", checkup.address},
            {"host", machine_json(checkup.host)}};
  if (checkup.device) json["device"] = machine_json(*checkup.device);
  json["checks"] = array_of(checkup.items, checkup_item_json);
  json["sensors"] = array_of(checkup.sensors, sensor_record_json);
  json["notes"] = checkup.notes;
  document::add_milliseconds(json, "time_ms", checkup.time);
  return json_fields::to_text(json);
}

}  // namespace nnlap
