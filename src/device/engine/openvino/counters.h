#pragma once

#include "core/plan/kernel_profile.h"

#if __has_include(<openvino/c/openvino.h>)

#include "device/engine/openvino/api.h"

namespace nnlap::openvino {

// OpenVINO keeps each node's mean time over all runs so far, cut to whole microseconds.
struct Counters {
  std::int64_t runs = 0;
  std::vector<Kernel> kernels;
  std::vector<Nanoseconds> means;
};

Counters read_counters(const Api& api, const ov_infer_request_t* request, std::int64_t runs);

// The means of the runs between two readings.
KernelProfile profile_between(const Counters& earlier, const Counters& later);

}  // namespace nnlap::openvino

#endif
