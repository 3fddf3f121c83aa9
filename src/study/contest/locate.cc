#include "study/contest/locate.h"

#include <filesystem>
#include <set>

#include "attribution/operator_graph.h"
#include "base/atomic_file.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cutting/assemble.h"
#include "cutting/sub_model.h"
#include "loader/make_plan.h"
#include "study/subject.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// Values in the order in which they are made, each with its operator's index.
using Watched = std::vector<std::pair<std::size_t, ValueId>>;

class Locator {
 public:
  Locator(const Setup& setup, const BackendRecord& measured, BackendSpec reference,
          std::size_t sample)
      : setup_(&setup),
        measured_(&measured),
        reference_(std::move(reference)),
        part_(&setup.workload->parts.front()),
        inputs_{.samples = {setup.inputs.samples[sample]}, .origins = setup.inputs.origins} {
    const OperatorGraph graph(model(), part_->signature);
    for (const OperatorGraph::Node& node : graph.nodes()) {
      const bool makes_a_list =
          contains(node.op->type, "Sequence") || contains(node.op->type, "Optional");
      if (node.graph != 0 || node.folded || makes_a_list) continue;
      for (const ValueId id : node.op->outputs) {
        if (id != kNoValue) made_.emplace_back(node.index, id);
      }
    }
  }

  Divergence find() {
    if (auto first = first_difference(made_)) return *first;

    // Looking at every tensor keeps an engine from fusing, which may have been the cause. So look
    // only at those that cross one cut, and move the cut.
    std::optional<Divergence> earliest;
    for (std::size_t low = 0, high = operators().size(); low < high;) {
      const std::size_t middle = (low + high) / 2;
      auto found = first_difference(crossing_after(middle));
      if (found) {
        high = middle;
        earliest = std::move(found);
        earliest->only_when_fused = true;
      } else {
        low = middle + 1;
      }
    }
    return earliest.value_or(
        Divergence{.reason = fmt::format("it agrees with {} at every operator of this model",
                                         reference_.text())});
  }

 private:
  const Model& model() const { return part_->model; }
  const std::vector<Operator>& operators() const { return model().subgraphs.front().operators; }
  const std::vector<ValueId>& own_outputs() const { return model().subgraphs.front().outputs; }

  Watched crossing_after(std::size_t cut) const {
    std::set<ValueId> needed(own_outputs().begin(), own_outputs().end());
    for (const Operator& op : std::span(operators()).subspan(cut + 1))
      needed.insert(op.inputs.begin(), op.inputs.end());
    Watched crossing = made_;
    std::erase_if(crossing, [&](const auto& made) {
      return made.first > cut || !needed.contains(made.second);
    });
    return crossing;
  }

  Workload exposing(std::span<const ValueId> extra) {
    const fs::path path = folder_.path() / fmt::format("nnlap-exposed.{}", name_of(model().format));
    replace_file(path, standalone_file(model(), whole_cut(model(), part_->signature, {}, extra)));
    Workload workload = open_workload(path, "", {});
    // ONNX does not say the types of inner tensors; engines tell them as they hand them over.
    for (TensorSpec& output :
         std::span(workload.parts.front().signature.outputs).last(extra.size())) {
      if (output.type == ElementType::kOther && model().format == ModelFormat::kOnnx)
        output.type = ElementType::kF32;
    }
    return workload;
  }

  std::optional<Divergence> first_difference(const Watched& watched) {
    std::vector<ValueId> outputs = own_outputs();
    std::vector<std::size_t> ports;
    for (const auto& [index, id] : watched) {
      ports.push_back(std::ranges::find(own_outputs(), id) - own_outputs().begin());
      if (ports.back() < own_outputs().size()) continue;
      ports.back() = outputs.size();
      outputs.push_back(id);
    }
    const Workload workload = exposing(std::span(outputs).subspan(own_outputs().size()));
    const Interface interface = interface_of(workload);
    const Setup setup(*setup_->runner, workload, interface, inputs_, std::nullopt);
    const Tensors actual = run_reference_on(setup, measured_->spec, 1).samples.front();
    const Tensors expected = run_reference_on(setup, reference_, 1).samples.front();

    for (std::size_t i = 0; i < watched.size(); ++i) {
      const std::size_t port = ports[i];
      const OutputAgreement agreement =
          judge_output(interface.outputs[port], actual[port].view(), expected[port].view(),
                       leeway_of(setup.behaviour, *measured_, port));
      if (agreement.status != Agreement::kDiffers) continue;
      const Operator& op = operators()[watched[i].first];
      return Divergence{watched[i].first, op.type, model().label_of(op), agreement.reason};
    }
    return std::nullopt;
  }

  const Setup* setup_;
  const BackendRecord* measured_;
  BackendSpec reference_;
  const Part* part_;
  InputSet inputs_;

  TemporaryFolder folder_;
  Watched made_;
};

}  // namespace

Divergence locate(const Setup& setup, const BackendRecord& measured, const BackendSpec& reference,
                  std::size_t sample) {
  const Workload& workload = *setup.workload;
  if (is_opaque(workload)) return {.reason = "a compiled module has no operators to look between"};
  if (workload.parts.size() > 1 || workload.parts.front().signature.subgraph != 0) {
    return {.reason = "only the first graph of a single model can be looked into"};
  }
  try {
    Divergence divergence = Locator(setup, measured, reference, sample).find();
    divergence.against = reference.text();
    return divergence;
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception&) {
    return {.reason = "with its inner tensors as outputs, the model did not run: " +
                      current_error().message()};
  }
}

}  // namespace nnlap
