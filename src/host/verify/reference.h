#pragma once

#include "host/verify/check.h"
#include "host/workload/setup.h"

// Gives the output check its sessions, and chooses its reference.
namespace nnlap {

struct Reference {
  const Setup* setup = nullptr;
  BackendSpec backend;
  std::unique_ptr<verify::Implementation> implementation;  // Null if no backend could run it.
  std::string why_none;
};

// The plainest backend that runs the first sample, other than `measured`. `prefix` goes before its
// name.
Reference find_reference(const Setup& setup, const BackendSpec& measured,
                         const std::string& prefix = {});

// Throws if the backend cannot run the first sample.
Reference reference_on(const Setup& setup, const BackendSpec& backend, const std::string& prefix);

// The name of a backend with other kernels that passes against the reference, or an empty one.
std::string find_voucher(const Reference& reference, OutputRequest request);

// Whether another session of a backend that was checked gives the same outputs, on a few inputs.
bool repeats_outputs(const Setup& setup, const Plan& plan, LiveSession& trial,
                     const Result& result);

// Checks the result's backend, which runs `plan` in `trial`. A probe that fails ends that session,
// so nothing else may use it afterwards.
void check_backend(const Setup& setup, const Plan& plan, LiveSession& trial,
                   const Reference& reference, const OutputRequest& request, Result& result);

}  // namespace nnlap
