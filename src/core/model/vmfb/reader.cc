#include "core/model/vmfb/reader.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/allowance.h"
#include "core/model/flat_table.h"
#include "core/model/vmfb/declaration.h"
#include "core/tensor/elements.h"

namespace nnlap::vmfb {
namespace {

struct ModuleSlot {
  enum : std::uint8_t { kExports = 7, kFunctionSignatures };
};
struct ExportSlot {
  enum : std::uint8_t { kName, kOrdinal };
};
struct FunctionSignatureSlot {
  enum : std::uint8_t { kConvention, kAttributes };
};
struct AttributeSlot {
  enum : std::uint8_t { kKey, kValue };
};

// A .vmfb file is also a zip archive, whose first entry is the module.
constexpr std::size_t kZipHeaderSize = 30;
constexpr std::int64_t kZipNameLengthIndex = 13;  // In 16-bit words.
constexpr std::int64_t kZipExtraLengthIndex = 14;
constexpr std::size_t kSizePrefix = 4;

// A calling convention such as "0rr_r" has a letter for each argument and result.
std::vector<TensorSpec> untyped_ports(std::string_view letters, std::string_view prefix) {
  std::vector<TensorSpec> ports(letters == "v" ? 0 : letters.size());
  for (std::size_t i = 0; i < ports.size(); ++i) ports[i].name = fmt::format("{}{}", prefix, i);
  return ports;
}

Signature read_function(const FlatTable& table) {
  for (const FlatTable& attribute : table.tables(FunctionSignatureSlot::kAttributes)) {
    if (attribute.string(AttributeSlot::kKey) == "iree.benchmark" &&
        attribute.string(AttributeSlot::kValue) == "dispatch")
      return {.inputs = {{kDispatchCount, ElementType::kI32, Shape()}}};
    if (attribute.string(AttributeSlot::kKey) == "iree.abi.declaration") {
      return parse_declaration(attribute.string(AttributeSlot::kValue));
    }
  }
  const auto sides = split(table.string(FunctionSignatureSlot::kConvention), '_');
  if (sides.size() != 2 || sides.front().empty()) return {};
  return {.inputs = untyped_ports(sides.front().substr(1), "input"),
          .outputs = untyped_ports(sides.back(), "output")};
}

}  // namespace

std::optional<std::span<const std::byte>> find_module(std::span<const std::byte> bytes) {
  std::size_t start = kSizePrefix;
  if (as_text(bytes).starts_with("PK\x03\x04") && bytes.size() >= kZipHeaderSize) {
    start += kZipHeaderSize + load_element<std::uint16_t>(bytes, kZipNameLengthIndex) +
             load_element<std::uint16_t>(bytes, kZipExtraLengthIndex);
  }
  const std::size_t identifier = start + sizeof(flatbuffers::uoffset_t);
  if (identifier > bytes.size() || !as_text(bytes).substr(identifier).starts_with("IREE")) {
    return std::nullopt;
  }
  return bytes.subspan(start);
}

Model read(const MappedFile& file) {
  Model model{.format = ModelFormat::kVmfb, .file = file};
  FlatBuffer buffer(find_module(file.bytes()).value_or(file.bytes()));
  GraphAllowance allowance;
  const FlatTable root = buffer.root();
  const std::vector<FlatTable> functions = root.tables(ModuleSlot::kFunctionSignatures);
  for (const FlatTable& entry : root.tables(ModuleSlot::kExports)) {
    const std::string_view name = entry.string(ExportSlot::kName);
    if (name.starts_with("__") || contains(name, "$")) continue;  // The compiler's own.
    const auto ordinal = entry.scalar<std::uint32_t>(ExportSlot::kOrdinal);
    if (ordinal >= functions.size())
      throw usage_error("the module is damaged: '{}' has no body", name);
    Signature signature = read_function(functions[ordinal]);
    signature.name = name;
    add_signature_without_graph(model, std::move(signature), allowance);
  }
  if (model.signatures.empty()) throw usage_error("the module has no public function");
  return model;
}

}  // namespace nnlap::vmfb
