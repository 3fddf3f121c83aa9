#pragma once

#include <optional>
#include <vector>

#include "core/base/notices.h"
#include "host/transport/runner.h"
#include "host/workload/workload.h"

namespace nnlap {

const EngineFacts& find_engine(const Runner& runner, const std::string& name);

// Refuses an unknown engine or variant.
void validate_backend(Runner& runner, const BackendSpec& spec);

// Loads the backend in a worker of its own, and throws if it cannot.
EngineIdentity identify(Runner& runner, const BackendSpec& spec);

bool loads(Runner& runner, const BackendSpec& spec);

// The variants that nnlap knows, and then any more that the engine says it has.
std::vector<std::string> variants_of(Runner& runner, const EngineFacts& engine);

CompileTarget compile_target(Runner& runner, BackendSpec backend,
                             std::function<void()> on_start = {});

// What was asked for, or the format's home engine, with the variant and the threads filled in.
// On onert, a package's configuration supplies what the user left out. On LiteRT, the variant that
// is left out is the Interpreter if the model, the library or a delegate needs that.
BackendSpec choose_backend(Runner& runner, const std::optional<BackendSpec>& requested,
                           const Workload& workload, Notices& notices);

// The default backend, if choose_backend passed over it because it refuses the model; or empty.
std::string displaced_backend(const std::optional<BackendSpec>& requested,
                              const BackendSpec& chosen, const Workload& workload);

// Every backend that loads and opens the workload with no compiling, with one thread and with all;
// with `powers_of_two`, also with those in between. Where cores differ, each is tried on each
// cluster. A real accelerator is tried with one thread.
std::vector<BackendSpec> ready_backends(Runner& runner, const Workload& workload,
                                        bool powers_of_two, Notices& notices);

// The backends against which `measured` can be checked, the plainest first.
std::vector<BackendSpec> reference_candidates(const Runner& runner, const Workload& workload,
                                              const BackendSpec& measured);

// The backend whose kernels really ran: LiteRT's own, where XNNPACK took no operator.
BackendSpec kernels_that_ran(BackendSpec backend, const EffectiveSettings& settings);

// Whether two backends would run the same code on a model, so that agreement would prove nothing.
bool same_kernels(const BackendSpec& reference, const BackendSpec& measured,
                  const Workload& workload);

}  // namespace nnlap
