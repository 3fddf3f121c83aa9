#pragma once

#include "core/cutting/cut_graph.h"
#include "core/plan/engine_facts.h"

// Turns a model into the segments of a Plan. A model that runs whole needs only `whole_segment`. To
// split one, build its CutGraph (cut_graph.h), which says where cuts may fall, and give `assemble`
// a Placement. `format_for` then settles each segment's format for its engine. A segment only
// describes its cut: `standalone_file` (sub_model.h) writes the bytes when an engine needs them.
namespace nnlap {

// The model's file, uncut, as one segment.
Segment whole_segment(const Model& model, const Signature& signature, const BackendSpec& backend);

// Any cut. The types and shapes of its ports are the model's, as far as that gives them.
Segment segment_of(const Model& model, const Signature& signature, const BackendSpec& backend,
                   Cut cut);

// Every operator, with `extra` as further outputs. `extra` must not repeat the model's outputs.
Segment whole_cut(const Model& model, const Signature& signature, const BackendSpec& backend,
                  std::span<const ValueId> extra = {});

// The model's own format, unless the format has a Rewrite and the engine needs that.
std::string format_for(const EngineFacts& engine, const Model& model, const Signature& signature);

// Whether the engine would build in a default that one of the inputs is to replace, as all but the
// format's home engine do. It must then get the model as a cut, which leaves that default out.
bool would_keep_default(const EngineFacts& engine, const Model& model, const Signature& signature);

// A segment of `units` alone, whose outputs are the tensors that the rest of the model needs.
Segment cut_segment(const CutGraph& graph, std::span<const std::size_t> units,
                    const BackendSpec& backend);

// The units of each segment. Refuses a placement that leaves out an operator, has one twice, or
// parts two that must stay together.
std::vector<std::vector<std::size_t>> units_by_segment(const CutGraph& graph,
                                                       const Placement& placement);

// The cuts of a placement, wired together, with `extra` as outputs after the model's own. Each is
// in the model's own format.
Plan assemble(const CutGraph& graph, const Placement& placement,
              std::span<const ValueId> extra = {});

}  // namespace nnlap
