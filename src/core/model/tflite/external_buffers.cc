#include "core/model/tflite/external_buffers.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/model/tflite/overlay.h"
#include "core/model/tflite/schema.h"
#include "core/model/tflite/table_copier.h"
#include "core/model/weights.h"

namespace nnlap::tflite {
namespace {

// Gives each external buffer a place among the file's own, and its tensors that place's number.
class BufferInliner {
 public:
  explicit BufferInliner(const Model& model) : model_(&model), overlay_(model.file.bytes()) {}

  std::string rewrite() && {
    for (const FlatTable& buffer : root_.tables(ModelSlot::kBuffers))
      buffers_.push_back(overlay_.original(buffer));
    // Number 0 stands for none.
    if (buffers_.empty()) buffers_.emplace_back(builder_.EndTable(builder_.StartTable()));
    std::vector<Offset> graphs;
    for (const FlatTable& graph : root_.tables(ModelSlot::kSubgraphs))
      graphs.push_back(rewrite_graph(graph));
    const auto graph_list = builder_.CreateVector(graphs);
    const auto buffer_list = builder_.CreateVector(buffers_);

    const auto start = builder_.StartTable();
    builder_.AddElement(field(ModelSlot::kVersion),
                        root_.scalar<std::uint32_t>(ModelSlot::kVersion));
    overlay_.keep(root_, {ModelSlot::kOperatorCodes, ModelSlot::kDescription, ModelSlot::kMetadata,
                          ModelSlot::kSignatures});
    builder_.AddOffset(field(ModelSlot::kSubgraphs), graph_list);
    builder_.AddOffset(field(ModelSlot::kBuffers), buffer_list);
    return overlay_.finish(builder_.EndTable(start), "TFL3");
  }

 private:
  Offset rewrite_graph(const FlatTable& graph) {
    std::vector<Offset> tensors;
    for (const FlatTable& tensor : graph.tables(SubgraphSlot::kTensors))
      tensors.push_back(rewrite_tensor(tensor));
    const auto tensor_list = builder_.CreateVector(tensors);
    const auto start = builder_.StartTable();
    overlay_.keep(graph, {SubgraphSlot::kInputs, SubgraphSlot::kOutputs, SubgraphSlot::kOperators,
                          SubgraphSlot::kName});
    builder_.AddOffset(field(SubgraphSlot::kTensors), tensor_list);
    return builder_.EndTable(start);
  }

  Offset rewrite_tensor(const FlatTable& tensor) {
    const auto external = externals_.of(tensor);
    if (!external) return overlay_.original(tensor);
    const auto [number, added] = numbers_.try_emplace(external->id, buffers_.size());
    if (added) buffers_.push_back(copier_.buffer(external->bytes_in(*model_)));

    const auto start = builder_.StartTable();
    overlay_.keep(tensor,
                  {TensorSlot::kShape, TensorSlot::kName, TensorSlot::kQuantization,
                   TensorSlot::kSparsity, TensorSlot::kShapeSignature, TensorSlot::kVariants});
    builder_.AddElement(field(TensorSlot::kBuffer), number->second);
    for (const int slot : {TensorSlot::kType, TensorSlot::kHasRank})
      builder_.AddElement(field(slot), tensor.scalar<std::uint8_t>(slot));
    return builder_.EndTable(start);
  }

  const Model* model_;
  Overlay overlay_;
  FlatTable root_ = overlay_.root();
  flatbuffers::FlatBufferBuilder& builder_ = overlay_.builder();
  TableCopier copier_{builder_};
  ExternalBuffers externals_{root_, ModelFormat::kTflite};
  std::vector<Offset> buffers_;
  std::map<std::uint32_t, std::uint32_t> numbers_;  // By the external buffer's id.
};

}  // namespace

std::span<const std::byte> ExternalBuffer::bytes_in(const Model& model) const {
  return weight_file_at(model, location).bytes().subspan(offset, length);
}

ExternalBuffers::ExternalBuffers(const FlatTable& root, ModelFormat format)
    : possible_(format == ModelFormat::kTflite) {
  if (!possible_) return;
  const std::vector<FlatTable> groups = root.tables(ModelSlot::kExternalGroups);
  for (const FlatTable& buffer : root.tables(ModelSlot::kExternalBuffers)) {
    const auto id = buffer.scalar<std::uint32_t>(ExternalBufferSlot::kId);
    const auto group = buffer.scalar<std::uint32_t>(ExternalBufferSlot::kGroup);
    buffers_.emplace(
        id, ExternalBuffer{id,
                           group < groups.size() ? groups[group].string(ExternalGroupSlot::kName)
                                                 : std::string_view(),
                           buffer.scalar<std::uint64_t>(ExternalBufferSlot::kOffset),
                           buffer.scalar<std::uint64_t>(ExternalBufferSlot::kLength)});
  }
}

std::optional<ExternalBuffer> ExternalBuffers::of(const FlatTable& tensor) const {
  const auto id = possible_ ? tensor.scalar<std::uint32_t>(TensorSlot::kExternalBuffer) : 0;
  if (id == 0) return std::nullopt;
  const auto buffer = buffers_.find(id);
  if (buffer == buffers_.end() || buffer->second.location.empty()) {
    throw usage_error(
        "tensor '{}' keeps its data in external buffer {}, for which the model names no file",
        tensor.string(TensorSlot::kName), id)
        .with_hint("export the model with its weights");
  }
  return buffer->second;
}

std::string with_buffers_inside(const Model& model) { return BufferInliner(model).rewrite(); }

}  // namespace nnlap::tflite
