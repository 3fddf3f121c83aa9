#pragma once

#include <filesystem>

#include "core/plan/placement.h"

namespace nnlap {

// What a plan was made for. docs/plans.md gives the format.
struct PlanSubject {
  std::string model;  // The file's name, for people.
  std::string hash;
  std::string signature;
  std::vector<std::pair<std::string, Shape>> inputs;
};

struct PlanDevice {
  std::string cpu;
  std::string architecture;
  std::size_t cpus = 0;

  bool operator==(const PlanDevice&) const = default;
};

// A warning, or an empty string if the two devices are alike.
std::string device_mismatch(const PlanDevice& planned, const PlanDevice& actual);

struct PlanFile {
  PlanSubject subject;
  PlanDevice device;
  Placement placement;
};

std::string to_json(const PlanFile& plan);

// A plan may be someone else's file, and lib=, ops= and set.KEY= can load code. So they are refused
// unless it is `trusted`. Errors name the path.
PlanFile read_plan_file(const std::filesystem::path& path, bool trusted);

std::vector<std::string> input_names(const PlanSubject& subject);

// Refuses a plan that was made for another model, signature, inputs or shapes.
void require_same_subject(const PlanSubject& planned, const PlanSubject& actual);

}  // namespace nnlap
