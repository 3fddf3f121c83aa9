#pragma once

#include <boost/property_tree/detail/rapidxml.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace nnlap::openvino_ir {

namespace rapidxml = boost::property_tree::detail::rapidxml;

// An element of an XmlDocument. One that is absent reads as empty, as does an absent attribute.
class XmlElement {
 public:
  explicit XmlElement(const rapidxml::xml_node<>* node) : node_(node) {}

  explicit operator bool() const { return node_ != nullptr; }
  std::string_view text() const;
  std::string_view attribute(std::string_view name) const;
  std::vector<std::pair<std::string_view, std::string_view>> attributes() const;
  XmlElement child(std::string_view name) const;
  std::vector<XmlElement> children(std::string_view name) const;

 private:
  const rapidxml::xml_node<>* node_;
};

class XmlDocument {
 public:
  // Refuses text that is not well formed, or is nested deeply enough to endanger the stack.
  explicit XmlDocument(std::string_view text);

  // Its child is the root element.
  XmlElement top() const { return XmlElement(document_.get()); }

 private:
  std::string text_;  // The parser changes it, and the elements point into it.
  std::unique_ptr<rapidxml::xml_document<>> document_;
};

}  // namespace nnlap::openvino_ir
