#include "host/attribution/quiet_times.h"

#include <algorithm>

#include "core/stats/order.h"

namespace nnlap {

QuietTimes find_quiet_times(const KernelProfile& kernels, const Attribution& attribution) {
  const std::vector<OperatorTime>& rows = attribution.profile.operators;
  std::vector by_run(rows.size(), std::vector<double>(kernels.runs.size()));
  for (std::size_t run = 0; run < kernels.runs.size(); ++run) {
    for (const KernelCall& call : kernels.runs[run].calls)
      by_run[attribution.rows[call.kernel]][run] += static_cast<double>(call.duration);
  }
  QuietTimes times;
  for (std::size_t row = 0; row < rows.size(); ++row)
    times.push_back(std::min(quantile(by_run[row], 0.1), rows[row].time));
  return times;
}

}  // namespace nnlap
