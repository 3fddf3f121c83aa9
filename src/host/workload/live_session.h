#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "host/transport/runner.h"
#include "host/workload/shared_inputs.h"

namespace nnlap {

using Tensors = std::vector<HeldTensor>;

// A plan, prepared in a worker of its own and ready to run.
class LiveSession {
 public:
  // Sends a worker a request, and returns its reply or throws its Error. The worker ends with it.
  using Exchange = std::function<protocol::Message(protocol::Message)>;

  LiveSession(Worker worker, const protocol::Open& plan, const SharedInputs& inputs);
  LiveSession(Exchange worker, const protocol::Open& plan, const protocol::SetInputs& inputs);
  LiveSession(LiveSession&&) = default;
  LiveSession& operator=(LiveSession&&) = default;

  // A second handle to the same worker, which ends with the last of them.
  LiveSession share() const { return *this; }

  const protocol::Opened& opened() const { return opened_; }
  const protocol::Phase& inputs_taken() const { return inputs_taken_; }

  protocol::Block run(const protocol::RunBlock& block) { return ask(block); }
  protocol::State state() { return ask(protocol::FetchState{}); }

  protocol::AcceleratorSurvey survey_accelerators(Nanoseconds duration) {
    return ask(protocol::SurveyAccelerators{duration});
  }
  KernelProfile finish_profile() { return ask(protocol::FinishProfile{}); }

  // Of the latest run.
  Tensors outputs();

  // Each runs once, untimed. They walk the samples in the order given.
  Tensors first_outputs() { return outputs_after({.restart = true}); }
  Tensors next_outputs() { return outputs_after({}); }

  // Runs once, untimed, on other inputs, and leaves that walk where it was.
  Tensors outputs_for(const Tensors& inputs);

  // For a session that generates.
  HeldTensor score(protocol::Score request);
  protocol::Tokenized tokenize(std::string text) {
    return ask(protocol::Tokenize{std::move(text)});
  }
  std::string detokenize(std::vector<TokenId> tokens) {
    return ask(protocol::Detokenize{std::move(tokens)}).text;
  }

 private:
  LiveSession(const LiveSession&) = default;

  template <typename Request>
  Request::Reply ask(Request request) {
    return std::get<typename Request::Reply>(worker_(std::move(request)));
  }
  Tensors outputs_after(const protocol::RunBlock& block);

  Exchange worker_;
  protocol::Opened opened_;
  protocol::Phase inputs_taken_;
};

}  // namespace nnlap
