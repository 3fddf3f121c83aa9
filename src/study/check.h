#pragma once

#include <functional>

#include "result/result.h"
#include "study/agreement.h"
#include "study/setup.h"

namespace nnlap {

// The outputs that others are held to.
struct Reference {
  const Setup* setup = nullptr;
  BackendSpec backend;
  std::string name;
  std::vector<Tensors> samples;  // Empty if no backend could run the model.
  std::string why_none;
};

// Runs the first `samples` on the plainest backend that can, other than `measured`.
Reference run_reference(const Setup& setup, const BackendSpec& measured, std::size_t samples);

// Runs them on this backend, and throws if it cannot.
Reference run_reference_on(const Setup& setup, const BackendSpec& backend, std::size_t samples);

// Whether another model's outputs can be set against the reference's, one for one, as real numbers.
bool can_stand_for(const Reference& reference, const Setup& setup);

// Judges the outputs of each of the reference's samples, which `next_outputs` gives in turn. A
// difference adds a warning.
Check check_outputs(const Setup& setup, const BackendRecord& measured, const Reference& reference,
                    const std::function<Tensors()>& next_outputs, Notices& notices);

// How far `measured` may be from another backend on one of the model's outputs.
Leeway leeway_of(const Behaviour& behaviour, const BackendRecord& measured, std::size_t output);

}  // namespace nnlap
