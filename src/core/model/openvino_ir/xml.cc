#include "core/model/openvino_ir/xml.h"

#include <algorithm>
#include <cstdint>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap::openvino_ir {
namespace {

// RapidXML recurses for each level, and has no limit. But it asks for a block of memory every few
// hundred elements, which is a chance to see how much of the stack it has used.
constexpr std::uintptr_t kMostParserStack = 256U << 10U;
thread_local std::uintptr_t stack_before_parsing = 0;

std::uintptr_t stack_position() {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

void* allocate_block(std::size_t size) {
  if (stack_position() + kMostParserStack < stack_before_parsing)
    throw usage_error("it is past nnlap's limit on the levels of nesting in XML");
  return ::operator new(size);
}

void free_block(void* block) { ::operator delete(block); }

std::string_view value_of(const rapidxml::xml_base<>* item) {
  return item == nullptr ? "" : trim({item->value(), item->value_size()});
}

}  // namespace

std::string_view XmlElement::text() const { return value_of(node_); }

std::string_view XmlElement::attribute(std::string_view name) const {
  const auto* const found =
      node_ == nullptr ? nullptr : node_->first_attribute(name.data(), name.size());
  return found == nullptr ? "" : std::string_view(found->value(), found->value_size());
}

std::vector<std::pair<std::string_view, std::string_view>> XmlElement::attributes() const {
  std::vector<std::pair<std::string_view, std::string_view>> all;
  for (const auto* entry = node_ == nullptr ? nullptr : node_->first_attribute(); entry != nullptr;
       entry = entry->next_attribute())
    all.emplace_back(std::string_view(entry->name(), entry->name_size()), value_of(entry));
  return all;
}

XmlElement XmlElement::child(std::string_view name) const {
  return XmlElement(node_ == nullptr ? nullptr : node_->first_node(name.data(), name.size()));
}

std::vector<XmlElement> XmlElement::children(std::string_view name) const {
  std::vector<XmlElement> all;
  for (const auto* node = child(name).node_; node != nullptr;
       node = node->next_sibling(name.data(), name.size()))
    all.emplace_back(node);
  return all;
}

XmlDocument::XmlDocument(std::string_view text)
    : text_(text), document_(std::make_unique<rapidxml::xml_document<>>()) {
  document_->set_allocator(allocate_block, free_block);
  stack_before_parsing = stack_position();
  try {
    document_->parse<rapidxml::parse_no_data_nodes | rapidxml::parse_no_string_terminators |
                     rapidxml::parse_validate_closing_tags>(text_.data());
  } catch (const rapidxml::parse_error& error) {
    const std::string_view before = text.substr(0, error.where<char>() - text_.data());
    throw usage_error("its XML is truncated or damaged, in line {}: {}",
                      std::ranges::count(before, '\n') + 1, error.what())
        .with_hint("download or copy it again");
  }
}

}  // namespace nnlap::openvino_ir
