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

// SequenceProto and OptionalProto number these alike.
constexpr std::uint32_t kHolderNameField = 1;
constexpr std::uint32_t kHolderTypeField = 2;
constexpr std::uint32_t kHolderTensorsField = 3;

// In a TensorProto these fields are its dimensions and type. Alone, they make a tensor only if a
// dimension is 0.
bool is_empty_holder(std::string_view message) {
  bool is_empty = !message.empty();
  onnx::for_each_field(message, [&](const onnx::Field& field) {
    const bool is_name = field.number == kHolderNameField && !field.is_varint &&
                         field.bytes.find('\0') == std::string_view::npos;
    is_empty &= is_name || (field.number == kHolderTypeField && field.is_varint);
  });
  return is_empty;
}

// A SequenceProto or OptionalProto; nothing for any other message. In a TensorProto their tensors'
// field would hold a segment, which no exporter writes.
std::optional<NamedTensor> read_holder(std::string_view message,
                                       const TakesOneTensor& takes_one_tensor) {
  if (is_empty_holder(message)) {
    throw usage_error("this is an empty sequence or optional, and nnlap needs a tensor in it")
        .with_hint("save a sequence with at least one tensor; leave an empty optional out");
  }
  std::vector<Tensor> tensors;
  onnx::for_each_field(message, [&](const onnx::Field& field) {
    if (field.number == kHolderTensorsField) tensors.push_back(decode(parse(field.bytes)));
  });
  if (tensors.empty()) return std::nullopt;
  const std::string name(onnx::find_field(message, kHolderNameField).bytes);
  if (tensors.size() == 1 && takes_one_tensor && takes_one_tensor(name))
    return NamedTensor{name, HeldTensor(std::move(tensors.front()))};
  if (!can_stack(tensors))
    throw usage_error(
        "the tensors of this sequence differ in shape or type, and nnlap stacks them");
  return NamedTensor{name, HeldTensor(stack(tensors))};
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

NamedTensor read_tensor_proto(const fs::path& path, const TakesOneTensor& takes_one_tensor) {
  const MappedFile file(path);
  const std::string_view message = as_text(file.bytes());
  if (auto held = is_message(message) ? read_holder(message, takes_one_tensor) : std::nullopt)
    return std::move(*held);
  const onnx::TensorProto proto = parse(message);
  return {proto.name(), HeldTensor(decode(proto))};
}

bool is_test_data_set(const fs::path& folder) {
  return exists(folder / member_name("input", 0)) || exists(folder / member_name("output", 0));
}

TensorList read_test_data_set(const fs::path& folder, std::string_view side,
                              const TakesOneTensor& takes_one_tensor) {
  TensorList tensors;
  for (std::string name = member_name(side, 0); exists(folder / name);
       name = member_name(side, tensors.size())) {
    tensors.push_back(
        in_context(name, [&] { return read_tensor_proto(folder / name, takes_one_tensor); }));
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
