#include "host/tensor_files/proto.h"

#include <protozero/pbf_writer.hpp>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/own_mark.h"
#include "core/base/text.h"
#include "core/model/onnx/protobuf.h"
#include "core/model/onnx/tensor_proto.h"
#include "core/tensor/stack.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

std::string member_name(std::string_view side, std::size_t index) {
  return fmt::format("{}_{}.pb", side, index);
}

onnx::TensorProto parse(std::string_view message) {
  try {
    return onnx::TensorProto(message);
  } catch (const Error&) {
    throw usage_error("this is not an ONNX TensorProto, or it is truncated");
  }
}

Tensor decode(const onnx::TensorProto& proto) {
  if (proto.external()) throw usage_error("the tensor's data is in another file");
  if (kind_of(proto.type()) == ElementKind::kOpaque) {
    throw usage_error("this is not an ONNX TensorProto of a type that nnlap can hold");
  }
  return proto.decode();
}

// Nothing for any other message. In a TensorProto this field would hold a segment, which no
// exporter writes.
std::optional<NamedTensor> read_sequence_proto(std::string_view message) {
  constexpr std::uint32_t kNameField = 1;
  constexpr std::uint32_t kTensorsField = 3;
  std::vector<Tensor> tensors;
  onnx::for_each_field(message, [&](const onnx::Field& field) {
    if (field.number == kTensorsField) tensors.push_back(decode(parse(field.bytes)));
  });
  if (tensors.empty()) return std::nullopt;
  if (!can_stack(tensors))
    throw usage_error(
        "the tensors of this sequence differ in shape or type, and nnlap stacks them");
  return NamedTensor{std::string(onnx::find_field(message, kNameField).bytes),
                     HeldTensor(stack(tensors))};
}

bool is_message(std::string_view bytes) {
  try {
    onnx::for_each_field(bytes, [](const onnx::Field& /*field*/) {});
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

NamedTensor read_tensor_proto(const fs::path& path) {
  const MappedFile file(path);
  const std::string_view message = as_text(file.bytes());
  if (auto sequence = is_message(message) ? read_sequence_proto(message) : std::nullopt)
    return std::move(*sequence);
  const onnx::TensorProto proto = parse(message);
  return {proto.name(), HeldTensor(decode(proto))};
}

bool is_test_data_set(const fs::path& folder) {
  return exists(folder / member_name("input", 0)) || exists(folder / member_name("output", 0));
}

TensorList read_test_data_set(const fs::path& folder, std::string_view side) {
  TensorList tensors;
  for (std::string name = member_name(side, 0); exists(folder / name);
       name = member_name(side, tensors.size())) {
    tensors.push_back(in_context(name, [&] { return read_tensor_proto(folder / name); }));
  }
  return tensors;
}

void write_test_data_set(const fs::path& folder, std::string_view side, const TensorList& tensors) {
  constexpr protozero::pbf_tag_type kDocString = 12;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::string message = onnx::serialize_tensor(tensors[i].name, tensors[i].tensor.view());
    protozero::pbf_writer(message).add_string(kDocString, kOwnMark.data(), kOwnMark.size());
    replace_file(folder / member_name(side, i), message);
  }
}

}  // namespace nnlap
