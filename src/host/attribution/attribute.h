#pragma once

#include "core/model/model.h"
#include "core/plan/kernel_profile.h"
#include "core/plan/plan.h"
#include "host/result/profile.h"

// The attribution module says which of a model's operators an engine's profiled time belongs to.
// Engines fuse and rename operators, so their kernels do not match the model one for one.
//
// Call `attribute` with the engine's KernelProfile and each segment's model. kernel_map.h ties the
// kernels to operators. Nothing here runs an engine.
namespace nnlap {

// The model that one segment ran.
struct ProfiledModel {
  const Model* model = nullptr;
  const Signature* signature = nullptr;
  std::vector<TensorSpec> values;  // From infer_values. Empty if the shapes differ between runs.
};

struct Attribution {
  Profile profile;                // Without its overhead.
  std::vector<std::size_t> rows;  // By kernel.
};

// Turns an engine's account of its kernels into one of the model's operators. Every time is the
// engine's own: none is moved, shared out or rescaled. `wiring` joins the segments.
Attribution attribute(const KernelProfile& kernels, std::span<const ProfiledModel> segments,
                      const Wiring& wiring = {});

}  // namespace nnlap
