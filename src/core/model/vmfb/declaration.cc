#include "core/model/vmfb/declaration.h"

#include <fmt/core.h>

#include "core/base/text.h"

namespace nnlap::vmfb {
namespace {

// "tensor<?x8xf32>", or "i32" for a plain number.
void read_type(std::string_view text, TensorSpec& port) {
  constexpr std::string_view kTensor = "tensor<";
  if (text.starts_with(kTensor)) text.remove_prefix(kTensor.size());
  const auto pieces = split(text.substr(0, text.find_first_of(">,) ")), 'x');
  const auto type = mlir_element_type(pieces.back());
  if (!type) return;
  port.type = *type;
  Shape& shape = port.shape.emplace();
  for (const std::string_view size : std::span(pieces).first(pieces.size() - 1)) {
    shape.push_back(parse_integer(size).value_or(kFreeDimension));
  }
}

}  // namespace

std::optional<ElementType> mlir_element_type(std::string_view name) {
  if (name == "i1") return ElementType::kBool;
  if (name.starts_with("si")) return element_type_named(name.substr(1));
  if (name.starts_with("ui")) return element_type_named(fmt::format("u{}", name.substr(2)));
  return element_type_named(name);
}

Signature parse_declaration(std::string_view declaration) {
  Signature signature;
  std::vector<TensorSpec>* ports = &signature.inputs;
  bool quoted = false;  // Attributes may hold any text.
  for (std::size_t i = 0; i < declaration.size(); ++i) {
    const std::string_view rest = declaration.substr(i);
    if (rest.starts_with('"')) quoted = !quoted;
    if (quoted) continue;
    if (rest.starts_with(") -> (")) ports = &signature.outputs;
    const std::size_t colon = rest.starts_with('%') ? rest.find(": ") : std::string_view::npos;
    if (colon == std::string_view::npos) continue;
    TensorSpec& port = ports->emplace_back();
    port.name = rest.substr(1, colon - 1);
    read_type(rest.substr(colon + 2), port);
  }
  return signature;
}

}  // namespace nnlap::vmfb
