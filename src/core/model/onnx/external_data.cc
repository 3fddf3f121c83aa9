#include "core/model/onnx/external_data.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <protozero/pbf_writer.hpp>

#include "core/base/folders.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/onnx/fields.h"
#include "core/model/onnx/protobuf.h"
#include "core/model/onnx/tensor_proto.h"
#include "core/model/weights.h"

namespace nnlap::onnx {
namespace {

constexpr std::size_t kLargestMessage = std::numeric_limits<std::int32_t>::max();

// Copies a message, with each tensor that has external data replaced.
class TensorReplacer {
 public:
  explicit TensorReplacer(std::function<std::string(const TensorProto&)> replace)
      : replace_(std::move(replace)) {}

  std::string model(std::string_view message) {
    return rewrite(message, {{ModelField::kGraph, &TensorReplacer::graph}});
  }

 private:
  using Rewriter = std::string (TensorReplacer::*)(std::string_view);

  // Passes the nested messages of these fields through their rewriters.
  std::string rewrite(std::string_view message,
                      std::initializer_list<std::pair<std::uint32_t, Rewriter>> nested) {
    std::string out;
    for_each_field(message, [&](const Field& field) {
      for (const auto& [number, rewriter] : nested) {
        if (number != field.number) continue;
        const std::string contents = (this->*rewriter)(field.bytes);
        require_room(out.size() + contents.size());
        protozero::pbf_writer(out).add_message(number, contents);
        return;
      }
      out += field.whole;
    });
    return out;
  }

  static void require_room(std::size_t size) {
    if (size <= kLargestMessage) return;
    throw usage_error(
        "with its weights, this part of the model is larger than the 2 GB of an ONNX file")
        .with_hint("cut it into smaller parts, or run it on ort, which reads the weights in place");
  }

  std::string graph(std::string_view message) {
    limits::kNesting.require(++depth_);
    std::string rewritten =
        rewrite(message, {{GraphField::kNode, &TensorReplacer::node},
                          {GraphField::kInitializer, &TensorReplacer::tensor},
                          {GraphField::kSparseInitializer, &TensorReplacer::sparse_tensor}});
    --depth_;
    return rewritten;
  }

  std::string node(std::string_view message) {
    return rewrite(message, {{NodeField::kAttribute, &TensorReplacer::attribute}});
  }

  std::string attribute(std::string_view message) {
    return rewrite(message, {{AttributeField::kGraph, &TensorReplacer::graph},
                             {AttributeField::kTensor, &TensorReplacer::tensor},
                             {AttributeField::kSparseTensor, &TensorReplacer::sparse_tensor}});
  }

  std::string sparse_tensor(std::string_view message) {
    return rewrite(message, {{SparseTensorField::kValues, &TensorReplacer::tensor},
                             {SparseTensorField::kIndices, &TensorReplacer::tensor}});
  }

  std::string tensor(std::string_view message) {
    const TensorProto proto(message);
    return proto.external() ? replace_(proto) : std::string(message);
  }

  std::function<std::string(const TensorProto&)> replace_;
  std::size_t depth_ = 0;  // Of graphs.
};

}  // namespace

std::string with_weights_inside(const Model& model, std::string_view message) {
  const auto embed = [&](const TensorProto& tensor) {
    const ExternalData& external = *tensor.external();
    const std::string_view file = as_text(weight_file_at(model, external.location).bytes());
    return tensor.with_data(file.substr(std::min<std::uint64_t>(external.offset, file.size()),
                                        tensor.external_length()));
  };
  return TensorReplacer(embed).model(message);
}

Relocated with_links_followed(const Model& model, std::string_view message) {
  namespace fs = std::filesystem;
  fs::path folder = fs::canonical(model.weight_files.at(0).path()).parent_path();
  for (const MappedFile& file : model.weight_files) {
    while (folder.has_relative_path() && !lies_in(file.path(), folder))
      folder = folder.parent_path();
  }
  const auto relocate = [&](const TensorProto& tensor) {
    const fs::path real = fs::canonical(weight_file_at(model, tensor.external()->location).path());
    return tensor.with_location(real.lexically_relative(folder).string());
  };
  return {TensorReplacer(relocate).model(message), folder};
}

}  // namespace nnlap::onnx
