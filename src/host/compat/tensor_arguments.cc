#include "host/compat/tensor_arguments.h"

#include "core/base/text.h"
#include "host/tensor_files/literal.h"

namespace nnlap::compat {
namespace {

// Each division copies the argument, and a literal of strings may hold any number of equals signs.
constexpr std::size_t kMostDivisions = 32;

template <typename Value>
Addressed<Value> divide_at_equals(std::string_view argument, Value (*read)(std::string_view)) {
  Addressed<Value> addressed{{}, read(trim(argument))};
  for (std::size_t at = argument.find('=');
       at != std::string_view::npos && addressed.named.size() < kMostDivisions;
       at = argument.find('=', at + 1)) {
    addressed.named.push_back(
        {PortSelector::of_key(trim(argument.substr(0, at))), read(trim(argument.substr(at + 1)))});
  }
  return addressed;
}

TensorSource read_tensor_source(std::string_view text) {
  if (text.starts_with('@')) return std::filesystem::path(text.substr(1));
  return TensorLiteral{std::string(text)};
}

std::filesystem::path read_dump_path(std::string_view text) {
  return text.substr(text.starts_with('@') ? 1 : 0);
}

// Whether the text before the first '=' can only be meant as a port. A mistyped port is then
// reported as such, and not as a bad literal.
bool starts_with_port(std::string_view text) {
  const std::string_view head = text.substr(0, text.find('='));
  if (head == text || head.empty()) return false;
  return parse_unsigned(head) ||
         (!is_literal_type(head) && !contains("@0123456789\"[", head.substr(0, 1)));
}

}  // namespace

TensorRequest read_tensor_request(std::string_view argument) {
  TensorRequest request = divide_at_equals(argument, read_tensor_source);
  if (starts_with_port(trim(argument))) request.unnamed.reset();
  return request;
}

DumpRequest read_dump_request(std::string_view argument) {
  return divide_at_equals(argument, read_dump_path);
}

}  // namespace nnlap::compat
