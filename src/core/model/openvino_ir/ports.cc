#include "core/model/openvino_ir/ports.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/base/text.h"

namespace nnlap::openvino_ir {
namespace {

// Ports write FP32 and BOOL where layers write f32 and boolean.
ElementType type_named(std::string_view text) {
  std::string name = lowercase(text);
  if (name.starts_with("fp")) name.erase(1, 1);
  if (name == "boolean") return ElementType::kBool;
  if (name == "nf4") return ElementType::kU4;  // Each element is an index into a fixed table.
  return element_type_named(name).value_or(ElementType::kOther);
}

// "?", "-1" and a range such as "1..8" are all free.
void add_dimension(std::string_view text, Shape& shape) {
  shape.push_back(std::max(parse_integer(trim(text)).value_or(kFreeDimension), kFreeDimension));
  limits::kRank.require(shape.size());
}

// A list has commas between the names, and a backslash before a comma within one.
std::vector<std::string> names_in(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view piece : tokens(list, ",")) {
    if (names.empty() || !names.back().ends_with('\\')) {
      names.emplace_back(piece);
    } else {
      names.back().back() = ',';
      names.back() += piece;
    }
  }
  return names;
}

// A tensor may have several names. The one that its layer bears comes first.
void choose_names(std::string_view list, std::string_view layer, TensorSpec& spec) {
  std::vector<std::string> names = names_in(list);
  if (names.empty()) return;
  const auto own = std::ranges::find(names, layer.substr(0, layer.find("/sink_port_")));
  if (own != names.end()) std::swap(*own, names.front());
  spec.name = names.front();
  spec.alias = names.size() > 1 ? names[1] : "";
}

}  // namespace

TensorSpec port_spec(XmlElement layer, XmlElement port) {
  TensorSpec spec{.name = std::string(layer.attribute("name")),
                  .type = type_named(port.attribute("precision")),
                  .shape = Shape()};
  choose_names(port.attribute("names"), layer.attribute("name"), spec);
  for (const XmlElement size : port.children("dim")) add_dimension(size.text(), *spec.shape);
  if (is_fixed(*spec.shape)) element_count(*spec.shape);  // Refuses an absurd size.
  return spec;
}

TensorSpec declared_spec(XmlElement layer, XmlElement port) {
  TensorSpec spec = port_spec(layer, port);
  const XmlElement data = layer.child("data");
  if (const std::string_view type = data.attribute("element_type"); !type.empty())
    spec.type = type_named(type);
  const std::vector<std::string_view> sizes = tokens(data.attribute("shape"), ", []");
  if (sizes.size() == 1 && sizes.front() == "...") {
    spec.shape.reset();
  } else if (!sizes.empty()) {
    spec.shape.emplace();
    for (const std::string_view size : sizes) add_dimension(size, *spec.shape);
  }
  return spec;
}

void name_result(XmlElement result, TensorSpec& spec) {
  choose_names(result.attribute("output_names"), result.attribute("name"), spec);
}

}  // namespace nnlap::openvino_ir
