#pragma once

#include <cstdint>
#include <vector>

#include "host/transport/runner.h"
#include "host/workload/shared_inputs.h"

namespace nnlap {

using Tensors = std::vector<HeldTensor>;

// A plan, prepared in a worker of its own and ready to run.
class LiveSession {
 public:
  LiveSession(Worker worker, const protocol::Open& plan, const SharedInputs& inputs);

  const protocol::Opened& opened() const { return opened_; }
  const protocol::Phase& inputs_taken() const { return inputs_taken_; }

  protocol::Block run(const protocol::RunBlock& block) { return worker_.ask(block); }
  protocol::State state() { return worker_.ask(protocol::FetchState{}); }

  protocol::AcceleratorSurvey survey_accelerators(Nanoseconds duration) {
    return worker_.ask(protocol::SurveyAccelerators{duration});
  }
  KernelProfile finish_profile() { return worker_.ask(protocol::FinishProfile{}); }

  // Of the latest run.
  Tensors outputs();

  // Each runs once, untimed. They walk the samples in the order given.
  Tensors first_outputs() { return outputs_after({.restart = true}); }
  Tensors next_outputs() { return outputs_after({}); }

  // Runs once, untimed, on other inputs, and leaves that walk where it was.
  Tensors outputs_for(const Tensors& inputs);

 private:
  Tensors outputs_after(const protocol::RunBlock& block);

  Worker worker_;
  protocol::Opened opened_;
  protocol::Phase inputs_taken_;
};

}  // namespace nnlap
