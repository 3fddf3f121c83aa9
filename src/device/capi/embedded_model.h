#pragma once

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
  const TensorView& output(std::size_t index);

 private:
  void start(Plan plan);

  template <typename Body>
  void ask_engine(const Body& body);

  std::vector<TensorSpec> inputs_;
  std::vector<TensorSpec> outputs_;
  std::string warning_;
  std::optional<PlanEngines> engines_;
  std::unique_ptr<Session> session_;
  std::vector<bool> is_set_;
  std::vector<std::optional<TensorView>> fetched_;
  bool has_outputs_ = false;
  bool has_failed_ = false;
};

}  // namespace nnlap
