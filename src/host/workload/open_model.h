#pragma once

#include <list>

#include "host/inputs/shapes.h"
#include "host/request/request.h"
#include "host/workload/description.h"
#include "host/workload/make_plan.h"
#include "host/workload/requested_shapes.h"
#include "host/workload/setup.h"

// The workload module takes a request as far as something that can run: it opens the model or
// package, settles the shapes and inputs, chooses a backend, and makes a Plan for that backend.
//
// Construct an OpenModel. For each setting of the shapes, pass `make_inputs` to `set_up` to get a
// Setup (setup.h). `plan_for`, or placing/arrange.h for a split, gives a backend's Plan, and
// `Setup::open` prepares that plan in a worker as a LiveSession.
namespace nnlap {

// The model of a request, opened, with the request's shapes resolved against it.
class OpenModel {
 public:
  // Only MLIR depends on `backend`: it is opened by compiling it.
  OpenModel(Runner& runner, RunRequest request, const std::optional<BackendSpec>& backend);

  // With a package's own test data filled in.
  const RunRequest& request() const { return request_; }
  const Workload& workload() const { return workload_; }
  const Interface& interface() const { return interface_; }
  const std::vector<ShapeSetting>& settings() const { return shapes_.settings; }

  // The description that each candidate of this model starts from.
  const Description& description() const { return blank_; }

  // Lets the backends that nnlap chooses, such as the reference, have this one's operators too.
  void adopt_operator_libraries(const BackendSpec& backend);

  // For the description's backend, to which it adds any compiling. A backend is compiled for once.
  const Plan& plan_for(Description& description);

  // The setting's inputs, described in `description`. If they may grow from step to step, it finds
  // out on the description's backend.
  InputSet make_inputs(const ShapeSetting& setting, Description& description);
  void describe_inputs(const InputSet& inputs, Description& description) const;

  Setup set_up(InputSet inputs) const;

  // While `cause` is not empty, the LiteRT backends that nnlap chooses are the Interpreter's.
  void set_compiled_model_refusal(std::string cause) {
    workload_.compiled_model_refusal = std::move(cause);
  }

 private:
  struct Loaded {
    BackendSpec backend;
    LoadedPlan plan;
    Notices notices;
  };

  CompileTarget compile_target(BackendSpec backend) const;
  void report_compilation(const std::optional<Compilation>& compilation) const;
  std::vector<Shape> first_output_shapes(const Plan& plan, InputSet inputs) const;

  Runner* runner_;
  RunRequest request_;
  Workload workload_;
  Interface interface_;
  RequestedShapes shapes_;
  std::list<Loaded> loaded_;
  Description blank_;
};

}  // namespace nnlap
