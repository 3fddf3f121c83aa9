#include "host/tensor_files/proto.h"

#include <protozero/pbf_writer.hpp>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/own_mark.h"
#include "core/base/text.h"
#include "core/model/onnx/tensor_proto.h"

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

}  // namespace

NamedTensor read_tensor_proto(const fs::path& path) {
  const MappedFile file(path);
  const onnx::TensorProto proto = parse(as_text(file.bytes()));
  if (proto.external()) throw usage_error("the tensor's data is in another file");
  if (kind_of(proto.type()) == ElementKind::kOpaque) {
    throw usage_error("this is not an ONNX TensorProto of a type that nnlap can hold");
  }
  return {proto.name(), HeldTensor(proto.decode())};
}

bool is_test_data_set(const fs::path& folder) {
  return exists(folder / member_name("input", 0)) || exists(folder / member_name("output", 0));
}

TensorList read_test_data_set(const fs::path& folder, std::string_view side) {
  TensorList tensors;
  for (std::string name = member_name(side, 0); exists(folder / name);
       name = member_name(side, tensors.size())) {
    // The position in the file's name decides, as it does for ONNX's own runner.
    tensors.push_back(
        {"", in_context(name, [&] { return read_tensor_proto(folder / name).tensor; })});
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
