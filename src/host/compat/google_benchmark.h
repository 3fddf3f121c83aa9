#pragma once

#include <string>
#include <vector>

#include "host/compat/flags.h"
#include "host/request/request.h"
#include "host/result/result.h"

namespace nnlap::compat {

// Google Benchmark's --benchmark_* flags, and its reports.
class GoogleBenchmark {
 public:
  struct Family {
    std::string name;
    std::vector<Result> repetitions;
  };

  explicit GoogleBenchmark(Flags& flags);

  bool only_lists() const { return only_lists_; }
  bool selects(const std::string& name) const;
  const TimingRequest& timing() const { return timing_; }
  const std::optional<std::string>& out() const { return out_; }
  std::int64_t repetitions() const { return repetitions_; }

  // Each run counts as `batch` iterations.
  void report(std::span<const Family> families, std::int64_t batch,
              const std::string& usual_unit) const;

 private:
  TimingRequest timing_;
  std::int64_t repetitions_ = 1;
  std::string filter_;
  std::string format_;
  std::optional<std::string> out_;
  std::string out_format_;
  std::string unit_;
  std::vector<std::pair<std::string, std::string>> context_;
  bool only_lists_ = false;
  bool reports_aggregates_only_ = false;
  bool displays_aggregates_only_ = false;
};

}  // namespace nnlap::compat
