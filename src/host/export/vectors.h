#pragma once

#include <string>
#include <vector>

#include "core/plan/json_fields.h"
#include "host/workload/setup.h"

namespace nnlap {

inline constexpr const char* kVectorFolder = "vectors";

// One of the model's inputs or outputs, as a test of an export.
struct TestVector {
  std::string file;  // Relative to the export's folder. Empty if NumPy cannot hold the tensor.
  std::string npy;
  json_fields::Json fields;  // What settings.json says of it, for run.py.
};

struct TestVectors {
  std::vector<TestVector> inputs;
  std::vector<TestVector> outputs;
};

// Opens the plan, and runs it once on the first sample. The session is new, so a model that keeps
// state starts as it will in run.py.
TestVectors take_vectors(const Setup& setup, const Plan& plan);

}  // namespace nnlap
