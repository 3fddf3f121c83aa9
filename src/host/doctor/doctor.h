#pragma once

#include <vector>

#include "host/request/observer.h"
#include "host/result/checkup.h"
#include "host/transport/runner.h"

// The doctor module tries everything that nnlap assumes of a device, through the same requests as
// the measuring commands make.
//
// A check is one thing tried. A Checklist (checklist.h) makes each under a time limit, and records
// that it passed, failed, found something absent, or was not tried. The checks are in the
// *_checks.h files, the model for the backends is in known_model.h, and anonymity.h makes the
// outcome fit to be published.
namespace nnlap {

struct DoctorRequest {
  RunnerOptions runner{.timeout = 15 * kSecond};
  std::vector<BackendSpec> backends;  // None for all.
};

struct DoctorFindings {
  Checkup checkup;
  Checkup anonymous;  // The same, for a bug report.
};

// Whatever goes wrong with the device is among the findings, and is not thrown.
DoctorFindings examine_device(const DoctorRequest& request, Observer& observer);

}  // namespace nnlap
