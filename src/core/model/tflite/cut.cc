#include "core/model/tflite/cut.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/model/tflite/external_buffers.h"
#include "core/model/tflite/schema.h"
#include "core/model/tflite/table_copier.h"

namespace nnlap::tflite {
namespace {

// The only metadata that changes how a model runs, and does not refer to operators by number.
constexpr std::string_view kPrecisionMetadata = "reduced_precision_support";

// In blockwise and multi-axis quantisation, these fields are the numbers of tensors.
constexpr std::array kScaleTensorSlots{0, 1};
constexpr std::uint8_t kNewestDetails = 3;

using Indices = std::vector<std::int32_t>;

// What of a graph is to be written.
struct Selection {
  std::vector<std::size_t> operators;
  Indices inputs;
  Indices outputs;
  std::map<std::int32_t, Shape> fixed_shapes;  // By tensor.
};

// The fields of a tensor's quantisation that are the numbers of other tensors.
TableCopier::Numbers scale_tensors(const FlatTable& tensor, ModelFormat format) {
  const auto quantization = tensor.table(TensorSlot::kQuantization);
  const auto details =
      quantization ? quantization->table(QuantizationSlot::kDetails) : std::nullopt;
  if (!details) return {};
  const auto kind = quantization->scalar<std::uint8_t>(QuantizationSlot::kDetailsType);
  if (kind > kNewestDetails) {
    throw usage_error(
        "tensor '{}' has quantisation of a kind that is newer than this nnlap, so it cannot be cut "
        "out",
        tensor.string(TensorSlot::kName));
  }
  // Custom details come first, and in circle then MX's.
  if (kind <= (format == ModelFormat::kCircle ? 2 : 1)) return {};
  TableCopier::Numbers numbers;
  for (const int slot : kScaleTensorSlots)
    numbers.emplace_back(slot, details->scalar<std::int32_t>(slot));
  return numbers;
}

// The tensors that a selection uses, numbered anew so that an engine spends nothing on the rest.
// They keep their order, so tensor 0, which an absent field stands for, keeps its number.
class UsedTensors {
 public:
  UsedTensors(const FlatTable& graph, const Selection& selection, ModelFormat format) {
    const std::size_t count = graph.table_count(SubgraphSlot::kTensors);
    const auto use = [&](std::int64_t tensor) {
      if (tensor < 0 || std::cmp_greater_equal(tensor, count)) return;
      if (numbers_.try_emplace(static_cast<std::int32_t>(tensor)).second)
        originals_.push_back(static_cast<std::int32_t>(tensor));
    };
    std::ranges::for_each(selection.inputs, use);
    std::ranges::for_each(selection.outputs, use);
    for (const std::size_t index : selection.operators) {
      const FlatTable op = graph.table_at(SubgraphSlot::kOperators, index);
      for (const int slot :
           {OperatorSlot::kInputs, OperatorSlot::kOutputs, OperatorSlot::kIntermediates})
        std::ranges::for_each(op.integers(slot), use);
    }
    for (std::size_t next = 0; next < originals_.size();) {
      const FlatTable tensor = graph.table_at(SubgraphSlot::kTensors, originals_[next++]);
      for (const auto& [slot, scales] : scale_tensors(tensor, format)) use(scales);
    }
    std::ranges::sort(originals_);
    for (std::int32_t number = 0; number < std::ssize(originals_); ++number)
      numbers_[originals_[number]] = number;
  }

  const Indices& originals() const { return originals_; }

  // A number that stands for no tensor stays as it is, and so still stands for none.
  std::int32_t number_of(std::int32_t original) const {
    const auto found = numbers_.find(original);
    return found == numbers_.end() ? original : found->second;
  }

  Indices numbers_of(const auto& originals) const {
    Indices numbers;
    for (const auto original : originals)
      numbers.push_back(number_of(static_cast<std::int32_t>(original)));
    return numbers;
  }

 private:
  Indices originals_;
  std::map<std::int32_t, std::int32_t> numbers_;  // New ones, by old.
};

// Reads only the tables that it copies, so that its time does not grow with the model.
class CutWriter {
 public:
  // With `model_start`, the weights are left out. The cut then points into the model's own bytes,
  // which must stand that far from the start of the cut.
  CutWriter(const Model& model, std::optional<std::size_t> model_start)
      : model_(&model), model_start_(model_start), buffer_(model.file.bytes()) {}

  std::string write(const Segment& segment) && {
    buffers_.push_back(empty_);  // Number 0 stands for none.
    std::vector<Offset> graphs{write_graph(graph_at(segment.cut->graph), select(segment))};
    for (const std::size_t called : called_graphs(*segment.cut)) {
      if (called == 0)
        throw usage_error("an operator calls the model's first graph, so it cannot be cut out");
      while (graphs.size() < called) graphs.push_back(write_graph(graph_at(graphs.size()), {}));
      graphs.push_back(write_graph(graph_at(called), select_all(graph_at(called))));
    }
    const Offset metadata = write_metadata();
    const Offset description = copier_.vector(root_, ModelSlot::kDescription, 1);
    const auto graph_list = builder_.CreateVector(graphs);
    const auto code_list = builder_.CreateVector(codes_);
    const auto buffer_list = builder_.CreateVector(buffers_);

    const auto start = builder_.StartTable();
    keep<std::uint32_t>(root_, ModelSlot::kVersion);
    builder_.AddOffset(field(ModelSlot::kOperatorCodes), code_list);
    builder_.AddOffset(field(ModelSlot::kSubgraphs), graph_list);
    builder_.AddOffset(field(ModelSlot::kDescription), description);
    builder_.AddOffset(field(ModelSlot::kBuffers), buffer_list);
    builder_.AddOffset(field(ModelSlot::kMetadata), metadata);
    builder_.Finish(Offset(builder_.EndTable(start)),
                    model_->format == ModelFormat::kCircle ? "CIR0" : "TFL3");
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  using Fields = std::initializer_list<std::pair<int, Offset>>;

  FlatTable graph_at(std::size_t index) const {
    return root_.table_at(ModelSlot::kSubgraphs, index);
  }

  template <typename T>
  void keep(const FlatTable& source, int slot) {
    builder_.AddElement<T>(field(slot), source.scalar<T>(slot), 0);
  }

  // The fields' contents are written before the table is begun, as the builder demands.
  flatbuffers::uoffset_t start_table(Fields fields) {
    const auto start = builder_.StartTable();
    for (const auto& [slot, offset] : fields) builder_.AddOffset(field(slot), offset);
    return start;
  }

  template <typename T>
  Offset list(const std::vector<T>& elements) {
    return builder_.CreateVector(elements).Union();
  }

  Selection select(const Segment& segment) const {
    const Cut& cut = *segment.cut;
    ValueId first = 0;
    for (std::size_t earlier = 0; earlier < cut.graph; ++earlier)
      first += graph_at(earlier).table_count(SubgraphSlot::kTensors);
    Selection selection{cut.operators};
    const auto add = [&](std::span<const ValueId> ids, std::span<const TensorSpec> specs,
                         Indices& tensors) {
      for (std::size_t i = 0; i < ids.size(); ++i) {
        tensors.push_back(static_cast<std::int32_t>(ids[i] - first));
        if (specs[i].has_fixed_shape()) selection.fixed_shapes[tensors.back()] = *specs[i].shape;
      }
    };
    add(cut.inputs, segment.inputs, selection.inputs);
    add(cut.outputs, segment.outputs, selection.outputs);
    return selection;
  }

  static Selection select_all(const FlatTable& graph) {
    const auto inputs = graph.integers(SubgraphSlot::kInputs);
    const auto outputs = graph.integers(SubgraphSlot::kOutputs);
    Selection all{std::vector<std::size_t>(graph.table_count(SubgraphSlot::kOperators)),
                  {inputs.begin(), inputs.end()},
                  {outputs.begin(), outputs.end()}};
    std::iota(all.operators.begin(), all.operators.end(), 0);
    return all;
  }

  std::set<std::size_t> called_graphs(const Cut& cut) const {
    std::set<std::size_t> called;
    const auto note = [&](const Operator* op) {
      called.insert(op->bodies.begin(), op->bodies.end());
      // The reader does not follow what these call.
      if (!op->bodies.empty() ||
          !(op->type.starts_with("STABLEHLO_") || op->type == "REDUCE_WINDOW"))
        return;
      for (std::size_t graph = 1; graph < model_->subgraphs.size(); ++graph) called.insert(graph);
    };
    for (const std::size_t index : cut.operators) {
      const Operator& op = model_->subgraphs[cut.graph].operators.at(index);
      note(&op);
      for (const std::size_t body : op.bodies)
        std::ranges::for_each(model_->operators_under(body), note);
    }
    return called;
  }

  Offset write_graph(const FlatTable& graph, const Selection& selection) {
    const UsedTensors used(graph, selection, model_->format);
    std::vector<Offset> new_tensors;
    for (const std::int32_t index : used.originals()) {
      const auto fixed = selection.fixed_shapes.find(index);
      new_tensors.push_back(
          write_tensor(graph.table_at(SubgraphSlot::kTensors, index),
                       fixed == selection.fixed_shapes.end() ? nullptr : &fixed->second, used));
    }
    std::vector<Offset> new_operators;
    for (const std::size_t op : selection.operators)
      new_operators.push_back(write_operator(graph.table_at(SubgraphSlot::kOperators, op), used));
    const auto start =
        start_table({{SubgraphSlot::kTensors, list(new_tensors)},
                     {SubgraphSlot::kInputs, list(used.numbers_of(selection.inputs))},
                     {SubgraphSlot::kOutputs, list(used.numbers_of(selection.outputs))},
                     {SubgraphSlot::kOperators, list(new_operators)},
                     {SubgraphSlot::kName, copier_.vector(graph, SubgraphSlot::kName, 1)}});
    if (model_->format == ModelFormat::kCircle)
      keep<std::int8_t>(graph, SubgraphSlot::kCircleLayout);
    return builder_.EndTable(start);
  }

  Offset write_tensor(const FlatTable& tensor, const Shape* fixed, const UsedTensors& used) {
    TableCopier::Numbers scales = scale_tensors(tensor, model_->format);
    for (auto& [slot, number] : scales) number = used.number_of(number);
    const bool circle = model_->format == ModelFormat::kCircle;
    const auto external = externals_->of(tensor);
    const std::uint32_t buffer =
        external ? buffer_for(*external)
                 : buffer_for(tensor.scalar<std::uint32_t>(TensorSlot::kBuffer));
    const auto start = start_table(
        {{TensorSlot::kShape, fixed != nullptr ? list(Indices(fixed->begin(), fixed->end()))
                                               : copier_.vector(tensor, TensorSlot::kShape, 4)},
         {TensorSlot::kShapeSignature,
          fixed != nullptr ? Offset() : copier_.vector(tensor, TensorSlot::kShapeSignature, 4)},
         {TensorSlot::kName, copier_.vector(tensor, TensorSlot::kName, 1)},
         {TensorSlot::kQuantization, copier_.quantization(tensor, scales)},
         {TensorSlot::kSparsity, copier_.sparsity(tensor)},
         {TensorSlot::kVariants, copier_.variants(tensor)}});
    builder_.AddElement(field(TensorSlot::kBuffer), buffer, 0U);
    builder_.AddElement<std::uint8_t>(
        field(TensorSlot::kHasRank),
        fixed != nullptr ? 1 : tensor.scalar<std::uint8_t>(TensorSlot::kHasRank), 0);
    keep<std::int8_t>(tensor, TensorSlot::kType);
    keep<std::uint8_t>(tensor, TensorSlot::kIsVariable);
    if (circle) keep<std::int8_t>(tensor, TensorSlot::kCircleCompression);
    return builder_.EndTable(start);
  }

  Offset write_operator(const FlatTable& op, const UsedTensors& used) {
    const auto tensors = [&](int slot) {
      return op.target_position(slot) == 0 ? Offset() : list(used.numbers_of(op.integers(slot)));
    };
    const auto index = op.scalar<std::uint32_t>(OperatorSlot::kCodeIndex);
    const auto [code, added] = code_numbers_.try_emplace(index, codes_.size());
    if (added)
      codes_.push_back(copier_.operator_code(root_.table_at(ModelSlot::kOperatorCodes, index)));
    const auto large_options = bytes_behind(op, OperatorSlot::kLargeOptionsOffset);
    const auto start = start_table(
        {{OperatorSlot::kInputs, tensors(OperatorSlot::kInputs)},
         {OperatorSlot::kOutputs, tensors(OperatorSlot::kOutputs)},
         {OperatorSlot::kIntermediates, tensors(OperatorSlot::kIntermediates)},
         {OperatorSlot::kMutatedInputs, copier_.vector(op, OperatorSlot::kMutatedInputs, 1)},
         {OperatorSlot::kCustomOptions, large_options.empty()
                                            ? copier_.vector(op, OperatorSlot::kCustomOptions, 1)
                                            : copier_.bytes(large_options)},
         {OperatorSlot::kOptions, copier_.options(op)},
         {OperatorSlot::kMoreOptions, copier_.more_options(op)}});
    builder_.AddElement(field(OperatorSlot::kCodeIndex), code->second, 0U);
    for (const int slot :
         {OperatorSlot::kOptionsType, OperatorSlot::kMoreOptionsType, OperatorSlot::kCustomFormat})
      keep<std::uint8_t>(op, slot);
    return builder_.EndTable(start);
  }

  // Data that is kept behind the FlatBuffer. Its size stands in the slot after its offset.
  std::span<const std::byte> bytes_behind(const FlatTable& table, int slot) const {
    const auto file = model_->file.bytes();
    const auto offset = table.scalar<std::uint64_t>(slot);
    const auto size = table.scalar<std::uint64_t>(slot + 1);
    if (offset <= 1) return {};
    if (offset > file.size() || size > file.size() - offset)
      throw usage_error("the model is truncated");
    return file.subspan(offset, size);
  }

  std::uint32_t buffer_for(std::uint32_t index) {
    if (index == 0 || index >= root_.table_count(ModelSlot::kBuffers)) return 0;
    const FlatTable original = root_.table_at(ModelSlot::kBuffers, index);
    auto data = original.vector_bytes<std::uint8_t>(BufferSlot::kData);
    if (data.empty()) data = bytes_behind(original, BufferSlot::kOffset);
    if (data.empty()) return 0;
    const auto [entry, added] = buffer_numbers_.try_emplace(index, buffers_.size());
    if (added) buffers_.push_back(write_buffer(data));
    return entry->second;
  }

  // A cut has no folder of its own, so it holds these even when it leaves the other weights out.
  std::uint32_t buffer_for(const ExternalBuffer& external) {
    const auto [entry, added] = external_numbers_.try_emplace(external.id, buffers_.size());
    if (added) buffers_.push_back(copier_.buffer(external.bytes_in(*model_)));
    return entry->second;
  }

  Offset write_buffer(std::span<const std::byte> data) {
    if (!model_start_) return copier_.buffer(data);
    const auto start = builder_.StartTable();
    builder_.AddElement<std::uint64_t>(field(BufferSlot::kOffset),
                                       *model_start_ + (data.data() - model_->file.bytes().data()));
    builder_.AddElement<std::uint64_t>(field(BufferSlot::kSize), data.size());
    return builder_.EndTable(start);
  }

  Offset write_metadata() {
    for (const FlatTable& entry : root_.tables(ModelSlot::kMetadata)) {
      if (entry.string(MetadataSlot::kName) != kPrecisionMetadata) continue;
      const auto index = entry.scalar<std::uint32_t>(MetadataSlot::kBuffer);
      // LiteRT looks for metadata only inside the FlatBuffer.
      model_start_.reset();
      const std::uint32_t buffer = buffer_for(index);
      const auto start =
          start_table({{MetadataSlot::kName, copier_.vector(entry, MetadataSlot::kName, 1)}});
      builder_.AddElement(field(MetadataSlot::kBuffer), buffer);
      return list(std::vector{Offset(builder_.EndTable(start))});
    }
    return {};
  }

  const Model* model_;
  std::optional<std::size_t> model_start_;
  FlatBuffer buffer_;
  FlatTable root_ = buffer_.root();
  const ExternalBuffers* externals_ =
      &model_->cut_index.get<ExternalBuffers>(root_, model_->format);

  flatbuffers::FlatBufferBuilder builder_;
  TableCopier copier_{builder_};
  Offset empty_ = builder_.EndTable(builder_.StartTable());
  std::vector<Offset> codes_;
  std::vector<Offset> buffers_;
  std::map<std::uint32_t, std::uint32_t> code_numbers_;  // New ones, by old.
  std::map<std::uint32_t, std::uint32_t> buffer_numbers_;
  std::map<std::uint32_t, std::uint32_t> external_numbers_;  // By id.
};

}  // namespace

std::string write_cut(const Model& model, const Segment& segment) {
  return CutWriter(model, std::nullopt).write(segment);
}

MappedFile cut_in_place(const Model& model, const Segment& segment) {
  // The prefix says where the model will stand, which depends on the prefix's size.
  std::size_t start = MappedFile::kPrefixAlignment;
  std::string prefix = CutWriter(model, start).write(segment);
  if (prefix.size() > start) {
    start = round_up(prefix.size(), MappedFile::kPrefixAlignment);
    prefix = CutWriter(model, start).write(segment);
  }
  return model.file.behind(std::as_bytes(std::span(prefix)));
}

}  // namespace nnlap::tflite
