#pragma once

#include <optional>

#include "core/model/behaviour.h"
#include "host/workload/live_session.h"
#include "host/workload/make_plan.h"

namespace nnlap {

// What every backend that runs a workload at one setting of its shapes has in common.
struct Setup {
  Runner* runner = nullptr;
  const Workload* workload = nullptr;
  const Interface* interface = nullptr;
  InputSet inputs;
  SharedInputs shared_inputs;
  InputShapes prepared_shapes;
  bool shapes_change = false;
  Behaviour behaviour;

  // `reshape_from` holds the shapes to prepare with, if they are not to be those of the inputs.
  Setup(Runner& on, const Workload& subject, const Interface& edges, InputSet samples,
        const std::optional<InputShapes>& reshape_from);

  // `label` names the worker in a trace.
  LiveSession open(Plan plan, std::string label, int streams = 1) const;
};

}  // namespace nnlap
