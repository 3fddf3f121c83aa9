#pragma once

#include "host/verify/check.h"
#include "host/verify/session_pool.h"
#include "host/workload/description.h"
#include "host/workload/setup.h"

// Gives the output check its sessions, and chooses its reference.
namespace nnlap {

inline constexpr const char* kNoSecondBackend = "no second backend takes this model";

struct Reference {
  const Setup* setup = nullptr;
  BackendSpec backend;
  BackendSpec kernels;                                     // See kernels_that_ran.
  std::unique_ptr<verify::Implementation> implementation;  // Null if no backend could run it.
  std::string why_none;
};

// The plainest backend that runs the first sample, other than `measured`. `prefix` goes before its
// name.
Reference find_reference(SessionPool& pool, const Setup& setup, const BackendSpec& measured,
                         const std::string& prefix = {});

// Throws if the backend cannot run the first sample.
Reference reference_on(SessionPool& pool, const Setup& setup, const BackendSpec& backend,
                       const std::string& prefix);

// Whether the candidate, or any of its segments, ran on the reference's kernels. It then passes
// only with a voucher, since that part would agree whatever its faults.
bool shares_kernels(const Reference& reference, const Description& description,
                    const EffectiveSettings& settings);

// Why a candidate that shares the reference's kernels, and has no voucher, is unchecked.
std::string why_unvouched(const Reference& reference, const Description& description,
                          bool is_reference);

// The name of a backend with other kernels that passes against the reference, or an empty one.
std::string find_voucher(SessionPool& pool, const Reference& reference, OutputRequest request);

// What was measured, as the check sees it. `session` runs `plan`, and comes from the pool.
verify::Implementation implementation_of(SessionPool& pool, const Setup& setup, const Plan& plan,
                                         const Description& description,
                                         std::optional<ElementType> float_type,
                                         verify::Evaluator session);

// The reference's sessions are ended afterwards.
void check_against(const Reference& reference, verify::Implementation& candidate,
                   const OutputRequest& request, OutputVerdicts& verdicts);

}  // namespace nnlap
