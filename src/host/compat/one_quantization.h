#pragma once

#include <filesystem>

#include "host/compat/flags.h"
#include "host/files/footprint.h"
#include "host/request/request.h"
#include "host/workload/workload.h"

namespace nnlap::compat {

// onert_run's --quantize, --qpath and --minmax_runs, by the recipes of `nnlap tune`.
class OneQuantization {
 public:
  // Takes those flags. Nothing if they ask for nothing.
  static std::optional<OneQuantization> take(Flags& flags);

  // Writes the quantised model, and returns its path. The request's inputs calibrate it.
  // `footprint` has the command's other paths, with which that one must not clash.
  std::filesystem::path write(const RunRequest& request, const Workload& workload,
                              Footprint footprint) const;

 private:
  bool is_static() const { return type_ == "uint8"; }
  std::filesystem::path destination(const Workload& workload) const;
  std::vector<std::vector<HeldTensor>> calibration(const RunRequest& request,
                                                   const Interface& interface) const;

  std::string type_;
  std::string path_;
  std::int64_t minmax_runs_ = 0;
};

}  // namespace nnlap::compat
