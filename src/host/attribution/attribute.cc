#include "host/attribution/attribute.h"

#include <algorithm>

#include "core/model/matrix_operators.h"
#include "core/model/weights.h"
#include "host/attribution/feeders.h"
#include "host/attribution/kernel_map.h"

namespace nnlap {
namespace {

struct KernelTime {
  double time = 0;
  double calls = 0;
  std::optional<double> start;
};

// The middle half by duration, so that one preempted run cannot blame an operator.
std::vector<const ProfiledRun*> typical_runs(std::span<const ProfiledRun> runs) {
  std::vector<const ProfiledRun*> sorted;
  for (const ProfiledRun& run : runs) sorted.push_back(&run);
  std::ranges::sort(sorted, {}, &ProfiledRun::duration);
  const auto quarter = (std::ssize(sorted) + 1) / 4;
  return {sorted.begin() + quarter, sorted.end() - quarter};
}

// A loop's or a branch's time is what remains of it without the calls that it made.
std::vector<KernelTime> mean_own_times(std::span<const Kernel> kernels,
                                       std::span<const ProfiledRun* const> runs) {
  std::vector<bool> calls_others;
  for (const Kernel& kernel : kernels)
    calls_others.push_back(WorkKind(kernel.type).is_control_flow());
  std::vector<KernelTime> times(kernels.size());
  for (const ProfiledRun* run : runs) {
    std::vector<const KernelCall*> callers;
    for (const KernelCall& call : run->calls) {
      while (!callers.empty() && call.start >= callers.back()->start + callers.back()->duration)
        callers.pop_back();
      const auto duration = static_cast<double>(call.duration);
      if (!callers.empty()) times[callers.back()->kernel].time -= duration;
      times[call.kernel].time += duration;
      ++times[call.kernel].calls;
      if (calls_others[call.kernel]) callers.push_back(&call);
    }
  }
  const auto count = static_cast<double>(runs.size());
  for (KernelTime& kernel : times)
    kernel = {std::max(kernel.time, 0.0) / count, kernel.calls / count};
  return times;
}

// Of each kernel's first call, over the runs that called it.
void add_mean_starts(std::span<const ProfiledRun* const> runs, std::span<KernelTime> times) {
  std::vector<const ProfiledRun*> last_seen(times.size());
  std::vector<double> counts(times.size());
  for (const ProfiledRun* run : runs) {
    for (const KernelCall& call : run->calls) {
      if (std::exchange(last_seen[call.kernel], run) == run || !call.start_is_known) continue;
      std::optional<double>& mean = times[call.kernel].start;
      const double before = mean.value_or(0);
      mean = before + ((static_cast<double>(call.start) - before) / ++counts[call.kernel]);
    }
  }
}

// Empty unless every one is known.
std::vector<Shape> fixed_shapes(std::span<const ValueId> ids, std::span<const TensorSpec> values) {
  std::vector<Shape> shapes;
  for (const ValueId id : ids) {
    if (id == kNoValue) continue;
    if (!values[id].has_fixed_shape()) return {};
    shapes.push_back(*values[id].shape);
  }
  return shapes;
}

std::optional<double> bytes_touched(const Operator& op, std::span<const TensorSpec> values) {
  double bytes = 0;
  for (const auto* ids : {&op.inputs, &op.outputs}) {
    for (const ValueId id : *ids) {
      if (id == kNoValue) continue;
      if (!values[id].has_fixed_shape() || bits_of(values[id].type) == 0) return std::nullopt;
      bytes += static_cast<double>(stored_size(values[id].type, *values[id].shape));
    }
  }
  return bytes;
}

// Engines turn a float operator that follows a dequantising one into an integer kernel.
std::optional<ElementType> operand_type_of(const OperatorGraph::Node& node,
                                           const OperatorGraph& graph,
                                           std::span<const TensorSpec> values) {
  const auto dequantises = [&](std::size_t producer) {
    const std::string& type = graph.nodes()[producer].op->type;
    return type.ends_with("DequantizeLinear") || type == "FakeQuantize";
  };
  if (std::ranges::any_of(node.producers, dequantises)) return std::nullopt;
  const ValueId first = node.op->input(0);
  const auto [data, weights] = matrix_operands(*node.op).value_or(MatrixOperands{first, first});
  if (data == kNoValue || weights == kNoValue) return std::nullopt;
  return std::ranges::min(values[data].type, values[weights].type, {}, bits_of);
}

// One segment's model, and how its kernels map onto it.
class SegmentView {
 public:
  SegmentView(const ProfiledModel& model, std::size_t part, std::span<const Kernel> kernels)
      : model_(&model), part_(part), graph_(*model.model, *model.signature) {
    for (const OperatorGraph::Node& node : graph_.nodes()) {
      NodeSize& size = sizes_.emplace_back();
      if (model.values.empty()) continue;
      size.multiply_accumulates = multiply_accumulates(*node.op, model.values).value_or(0);
      const std::vector<Shape> outputs = fixed_shapes(node.op->outputs, model.values);
      if (!outputs.empty()) size.output_elements = element_count(outputs.front());
    }
    map_ = map_kernels(kernels, graph_, sizes_);
  }

  HostRows add_rows(std::span<const Kernel> kernels, std::span<const KernelTime> times,
                    Attribution& whole) const {
    std::vector<OperatorTime>& rows = whole.profile.operators;
    std::map<std::size_t, std::size_t> row_of_node;
    for (std::size_t k = 0; k < kernels.size(); ++k) {
      const auto& [mapping, node] = map_.ties[k];
      const std::size_t index =
          node ? row_of_node.try_emplace(*node, rows.size()).first->second : rows.size();
      if (index == rows.size()) rows.push_back(new_row(kernels[k], map_.ties[k], times[k]));
      OperatorTime& row = rows[index];
      row.time += times[k].time;
      row.mapping = std::max(row.mapping, mapping);
      if (std::ranges::count(row.kernels, kernels[k].implementation) == 0)
        row.kernels.push_back(kernels[k].implementation);
      whole.rows.push_back(index);
    }
    HostRows host_rows;
    for (std::size_t i = 0; i < map_.hosts.size(); ++i) {
      const OperatorGraph::Node& node = graph_.nodes()[i];
      const auto host = map_.hosts[i];
      if (!host && !node.folded) ++whole.profile.without_kernel[node.op->type];
      if (host && *host != i) rows[row_of_node.at(*host)].fused.push_back(node.op->type);
      host_rows.emplace_back(node.op, host ? std::optional(row_of_node.at(*host)) : std::nullopt);
    }
    return host_rows;
  }

 private:
  OperatorTime new_row(const Kernel& kernel, const KernelMap::Tie& tie,
                       const KernelTime& time) const {
    const double calls = time.calls;
    OperatorTime row{.name = kernel.name.empty() ? kernel.type : kernel.name,
                     .type = kernel.type,
                     .mapping = tie.mapping,
                     .fallback = kernel.fallback,
                     .start = time.start,
                     .calls = calls};
    const std::span<const TensorSpec> values = model_->values;
    if (kernel.output_shape && !values.empty()) row.output_shapes = {*kernel.output_shape};
    if (!tie.node) return row;

    const OperatorGraph::Node& node = graph_.nodes()[*tie.node];
    row.name = model_->model->label_of(*node.op);
    row.type = node.op->type;
    row.place = {part_, node.graph, node.index};
    if (values.empty()) return row;
    row.input_shapes = fixed_shapes(node.op->inputs, values);
    if (auto shapes = fixed_shapes(node.op->outputs, values); !shapes.empty())
      row.output_shapes = std::move(shapes);

    // Work is only set against a kernel that does that operator's work and no other's.
    if (WorkKind(kernel.type).affinity(node.kind) == 0 && !kernel.node) return row;
    row.operand_type = operand_type_of(node, graph_, values);
    const auto bytes = bytes_touched(*node.op, values);
    if (const double work = sizes_[*tie.node].multiply_accumulates; work > 0)
      row.multiply_accumulates = work * calls;
    if (bytes && !node.kind.reads_selectively() && node.op->bodies.empty())
      row.bytes = *bytes * calls;
    return row;
  }

  const ProfiledModel* model_;
  std::size_t part_;
  OperatorGraph graph_;
  std::vector<NodeSize> sizes_;  // By node.
  KernelMap map_;
};

}  // namespace

Attribution attribute(const KernelProfile& kernels, std::span<const ProfiledModel> segments,
                      const Wiring& wiring) {
  Attribution whole{{.resolution = static_cast<double>(kernels.resolution)}};
  const std::vector<const ProfiledRun*> runs = typical_runs(kernels.runs);
  for (const ProfiledRun* run : runs) {
    whole.profile.run_time += static_cast<double>(run->duration) / static_cast<double>(runs.size());
  }
  std::vector<KernelTime> times = mean_own_times(kernels.kernels, runs);
  add_mean_starts(runs, times);
  std::vector<HostRows> host_rows(segments.size());

  // A segment's kernels stand together.
  for (std::span rest(kernels.kernels); !rest.empty();) {
    const std::size_t segment = rest.front().segment;
    const std::span own(rest.begin(), std::ranges::find_if(rest, [&](const Kernel& kernel) {
                          return kernel.segment != segment;
                        }));
    host_rows[segment] = SegmentView(segments[segment], segment, own)
                             .add_rows(own, std::span(times).last(rest.size()), whole);
    rest = rest.subspan(own.size());
  }
  add_feeders(segments, wiring, host_rows, whole.profile.operators);
  return whole;
}

}  // namespace nnlap
