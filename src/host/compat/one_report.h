#pragma once

#include <span>
#include <string>

#include "host/result/result.h"

namespace nnlap::compat {

// A result in the forms that ONE's runners write.
class OneReport {
 public:
  // Of every run in order, the first `warmups` and then `runs` more.
  OneReport(const Result& result, std::size_t warmups, std::size_t runs, bool with_memory,
            bool with_gpu_memory);

  std::string each_run() const;
  std::string block() const;
  std::string csv(std::string_view model, std::string_view backend) const;

 private:
  // After loading, after preparing, after the runs, and the most of those.
  using Memory = std::array<std::int64_t, 4>;

  std::vector<double> warmups_;  // Milliseconds, as are all times here.
  std::vector<double> runs_;
  Summary summary_;
  double load_ = 0;
  double prepare_ = 0;
  bool with_memory_;
  std::array<Memory, 3> memory_{};  // RSS, its high-water mark, and PSS.
  std::int64_t mark_at_start_ = 0;
};

}  // namespace nnlap::compat
