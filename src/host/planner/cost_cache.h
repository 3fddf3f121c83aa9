#pragma once

#include <filesystem>

#include "host/workload/description.h"

namespace nnlap {

// How long a placement took, beside a yardstick that ran in the same rounds. Nanoseconds.
struct CostRecord {
  std::string placement;  // `placement` and `yardstick` name the engines' versions too.
  std::string yardstick;
  double yardstick_time = 0;
  double time = 0;
  std::vector<SegmentTimes> segments;  // Empty for one segment.
  bool disturbed = false;  // By heat or other work. Such a cost serves this plan, and is not saved.
};

// What has been measured of one model, signature and shapes on one device. Every addition is saved
// at once, so an interrupted plan loses little. docs/planning.md gives the format.
class CostCache {
 public:
  // A cache file that cannot be read is noted, and replaced.
  CostCache(const Description& subject, const std::filesystem::path& folder, bool start_afresh,
            Notices& notices);

  const CostRecord* find(const std::string& placement, const std::string& yardstick) const;
  void add(CostRecord record);

  // Nanoseconds, by operator.
  const std::vector<double>* profile_of(const std::string& backend) const;
  void set_profile(const std::string& backend, std::vector<double> times);

  // The operators that a backend cannot run.
  const std::vector<std::size_t>* refusals_of(const std::string& backend) const;
  void set_refusals(const std::string& backend, std::vector<std::size_t> operators);

 private:
  void load();
  void save() const;

  std::string subject_;
  Notices* notices_;
  std::filesystem::path path_;
  std::vector<CostRecord> records_;
  std::map<std::string, std::vector<std::size_t>> refusals_;
  std::map<std::string, std::vector<double>> profiles_;
};

}  // namespace nnlap
