#pragma once

#include <functional>
#include <map>

#include "core/base/clock.h"
#include "core/model/behaviour.h"
#include "core/plan/plan.h"
#include "host/inputs/input_set.h"
#include "host/verify/anatomy.h"

namespace nnlap::verify {

// A session of a model: runs it once on a sample, and returns its outputs.
using Evaluator = std::function<Tensors(const Tensors& sample)>;

// One model on one backend, or through one plan: the candidate or the reference of a check.
class Implementation {
 public:
  // What the pointers name must outlive the implementation.
  struct Source {
    std::string name;
    const Workload* workload = nullptr;
    const Interface* interface = nullptr;
    const Behaviour* behaviour = nullptr;
    const InputSet* inputs = nullptr;
    std::optional<ElementType> float_type;  // The engine's, if it says.

    // Opens the model, with these inner tensors as further outputs.
    std::function<Evaluator(std::span<const ValueId> inner)> open;
    // Opens a cut of it, for inputs of these types and shapes.
    std::function<Evaluator(const Cut& cut, const Tensors& sample)> open_cut;
  };

  // `session`, if given, serves for the model's own outputs, unless the model keeps state.
  explicit Implementation(Source source, Evaluator session = {});

  const std::string& name() const { return source_.name; }
  const Workload& workload() const { return *source_.workload; }
  const Interface& interface() const { return *source_.interface; }
  const Behaviour& behaviour() const { return *source_.behaviour; }
  const InputSet& inputs() const { return *source_.inputs; }
  std::optional<ElementType> float_type() const;

  // Null unless the workload is one model with a graph.
  const Anatomy* anatomy() const { return anatomy_ ? &*anatomy_ : nullptr; }

  // Of the tensors that run() returns.
  std::vector<Coding> codings(std::span<const ValueId> inner = {}) const;

  // For each sample, the outputs and then the `inner` tensors, with what means nothing blanked. A
  // model that keeps state starts each call afresh. Throws the engine's errors.
  std::vector<Tensors> run(std::span<const Tensors> samples, std::span<const ValueId> inner = {});
  std::vector<Tensors> run_cut(const Cut& cut, std::span<const Tensors> samples);

  // Gives the outputs as they come, and remembers nothing. A model that keeps state starts each
  // sample afresh. This object must outlive the evaluator.
  Evaluator evaluator();

  // Runs with inner tensors that will be asked for, if it can, so that one run serves for both.
  void try_ahead(std::span<const Tensors> samples, std::span<const ValueId> inner);

  // The shortest of the runs so far.
  Nanoseconds run_time() const { return run_time_; }

  // Ends its sessions. What they computed is remembered, up to a limit, for other candidates.
  void close() { sessions_.clear(); }
  void forget();

 private:
  struct View {
    std::vector<ValueId> ids;    // Of the tensors asked for, if there is an anatomy.
    std::vector<ValueId> extra;  // Those that are not among the model's outputs, each once.
    std::vector<std::size_t> ports;
    std::vector<Coding> codings;
  };

  View view_of(std::span<const ValueId> inner) const;
  Tensors evaluate(const View& view, const Tensors& sample);
  void remember(const View& view, const std::string& sample, const Tensors& tensors);

  Source source_;
  std::optional<Anatomy> anatomy_;
  std::map<std::vector<ValueId>, Evaluator> sessions_;
  std::map<std::pair<std::vector<ValueId>, std::string>, Tensors> remembered_;
  std::size_t remembered_bytes_ = 0;
  Nanoseconds run_time_ = 0;
};

// Covers the tensors' types, shapes and elements.
std::string hash_of(const Tensors& tensors);

// One tensor of each sample.
Tensors column_of(std::span<const Tensors> samples, std::size_t index);

}  // namespace nnlap::verify
