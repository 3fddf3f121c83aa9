#pragma once

#include <functional>
#include <map>

#include "core/base/folders.h"
#include "core/model/model.h"
#include "core/plan/plan_file.h"
#include "device/executor/plan_engines.h"

// The capi module is libnnlap, which runs a model or a plan inside an application's own process.
//
// Applications include include/nnlap.h. main.cc implements those calls on an EmbeddedModel, and
// turns every exception into a status. Construct one, then call `set_input`, `run` and `output`.
namespace nnlap {

// A prepared session for an application, which is not trusted to keep Session's contract.
class EmbeddedModel {
 public:
  // An empty `backend` stands for the format's home engine.
  EmbeddedModel(const std::string& path, const std::string& signature_name,
                const std::string& backend);
  EmbeddedModel(const std::string& path, const PlanFile& file);

  const std::vector<TensorSpec>& inputs() const { return inputs_; }
  const TensorSpec& input(std::size_t index) const;
  const std::vector<TensorSpec>& outputs() const { return outputs_; }
  const std::string& warning() const { return warning_; }

  void set_input(std::size_t index, const TensorView& tensor);
  void run();

  // Without a pipeline, a submission waits until it is received, and runs then.
  std::size_t depth() const { return std::max<std::size_t>(slots_.size(), 1); }
  void submit();
  void receive();

  const TensorView& output(std::size_t index);

 private:
  // Where nnlap chose LiteRT's CompiledModel, which may refuse a model as late as its second run:
  // what it takes to go on with the Interpreter.
  struct StandBy {
    Segment segment;
    std::map<std::size_t, Tensor> inputs;
    int runs_left = 2;
  };

  void fit_to_engine(Segment& segment, std::span<const EngineFacts> engines, const Model& model,
                     const Signature& signature);
  void start(Plan plan, int slots = 0);
  void run_session();
  void give_input(std::size_t index, const TensorView& tensor);
  PipelineSlot& latest_slot() const { return *slots_[(received_ - 1) % slots_.size()]; }

  // Calls `body`, and again on the Interpreter if that is standing by and CompiledModel fails.
  void with_stand_by(const std::function<void()>& body);

  template <typename Body>
  void ask_engine(const Body& body);

  std::vector<TensorSpec> inputs_;
  std::vector<TensorSpec> outputs_;
  std::string warning_;
  TemporaryFolder scratch_;  // For a model that its engine cannot read as it is.
  std::optional<PlanEngines> engines_;
  std::unique_ptr<Session> session_;
  std::vector<std::unique_ptr<PipelineSlot>> slots_;  // In place of the session, in a pipeline.
  // Inputs that were set while no session could take them. A pipeline's all stay here.
  std::map<std::size_t, Tensor> held_inputs_;
  std::uint64_t submitted_ = 0;
  std::uint64_t received_ = 0;
  std::optional<StandBy> stand_by_;
  std::vector<bool> is_set_;
  std::vector<std::optional<TensorView>> fetched_;
  bool is_started_ = false;
  bool has_outputs_ = false;
  bool has_failed_ = false;
};

}  // namespace nnlap
