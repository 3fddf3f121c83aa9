#include "host/tensor_files/literal.h"

#include <algorithm>
#include <cstdlib>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/vmfb/declaration.h"
#include "core/tensor/convert.h"
#include "host/tensor_files/raw.h"

namespace nnlap {
namespace {

using enum ElementType;

constexpr std::string_view kSeparators = " \t\r\n,[]";

std::optional<TensorSpec> parse_type(std::string_view text) {
  const auto pieces = split(trim(text), 'x');
  const auto type = vmfb::mlir_element_type(pieces.back());
  if (!type || kind_of(*type) == ElementKind::kOpaque) return std::nullopt;
  Shape shape;
  for (const std::string_view piece : std::span(pieces).first(pieces.size() - 1)) {
    const auto size = parse_integer(piece);
    if (!size || *size < 0) return std::nullopt;
    shape.push_back(*size);
  }
  return TensorSpec{.type = *type, .shape = shape};
}

// IREE's i8 has no sign, so it can stand for u8 too.
bool is_signless_for(std::string_view head, ElementType type, ElementType port) {
  return kind_of(port) == ElementKind::kUnsigned && kind_of(type) == ElementKind::kSigned &&
         size_of(port) == size_of(type) && !contains(head, "si");
}

std::vector<std::string> split_strings(std::string_view text) {
  std::vector<std::string> strings;
  for (std::size_t at = text.find_first_not_of(kSeparators); at != std::string_view::npos;
       at = text.find_first_not_of(kSeparators, at)) {
    std::string& string = strings.emplace_back();
    if (text[at] != '"') {
      string = text.substr(at, text.find_first_of(kSeparators, at) - at);
      at += string.size();
      continue;
    }
    for (++at; at < text.size() && text[at] != '"'; ++at) {
      const bool escaped = text[at] == '\\' && at + 1 < text.size();
      if (escaped) ++at;
      string += escaped && text[at] == 'n' ? '\n' : text[at];
    }
    if (at++ == text.size()) throw usage_error("a string has no closing quote");
  }
  return strings;
}

std::optional<Exact> parse_number(const std::string& word, ElementType type) {
  if (type == kBool) {
    const std::string lowered = lowercase(word);
    if (lowered == "true" || lowered == "01") return 1;
    if (lowered == "false" || lowered == "00") return 0;
  }
  const std::string_view digits =
      std::string_view(word).substr(word.find_first_of("+-") == 0 ? 1 : 0);
  if (is_integer(type) && digits.starts_with('0') && parse_unsigned(digits).value_or(0) > 7) {
    throw usage_error("'{}' could be octal or decimal", word).with_hint("leave out the leading 0");
  }
  char* end = nullptr;
  const Exact value = std::strtold(word.c_str(), &end);
  return end == word.c_str() + word.size() ? std::optional(value) : std::nullopt;
}

// One value fills the tensor; none leaves it zero.
Tensor fill(const TensorSpec& spec, std::span<const std::string> words) {
  const bool repeated = words.size() <= 1 && spec.has_fixed_shape();
  const Shape shape =
      repeated ? spec.shape.value_or(Shape()) : shape_holding(spec, std::ssize(words));
  const std::int64_t count = element_count(shape);
  if (spec.type == kString) {
    std::vector<std::string_view> strings(words.begin(), words.end());
    strings.resize(count, words.empty() ? std::string_view() : words.front());
    return Tensor::of_strings(shape, strings);
  }
  Tensor tensor(spec.type, shape);
  std::optional<Exact> value = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    if (i < std::ssize(words)) value = parse_number(words[i], spec.type);
    if (!value || !store_number(tensor, i, *value)) {
      throw usage_error("'{}' is not a value of {}", words[i], name_of(spec.type));
    }
  }
  return tensor;
}

std::string_view without_quotes(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.starts_with('"') && text.ends_with('"');
  return quoted ? trim(text.substr(1, text.size() - 2)) : text;
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char character : text) {
    if (contains("\"\\\n", {&character, 1})) quoted += '\\';
    quoted += character == '\n' ? 'n' : character;
  }
  return quoted + '"';
}

}  // namespace

bool is_literal_type(std::string_view text) { return parse_type(text).has_value(); }

HeldTensor parse_literal(std::string_view text, const TensorSpec& port) {
  text = trim(text);
  if (port.type != kString) text = without_quotes(text);
  if (text.empty()) throw usage_error("the value is empty");

  const std::string_view head = text.substr(0, text.find('='));
  TensorSpec spec = port;
  if (auto stated = parse_type(head)) {
    spec = std::move(*stated);
    if (is_signless_for(head, spec.type, port.type)) spec.type = port.type;
    text = trim(text.substr(std::min(head.size() + 1, text.size())));
    if (text.starts_with('@')) {
      return in_context(text.substr(1), [&] { return read_raw(text.substr(1), spec); });
    }
  } else if (head != text && port.type != kString) {
    throw usage_error("'{}' is not a shape and type", head).with_hint("write one like 1x3x8xf32");
  } else if (kind_of(port.type) == ElementKind::kOpaque) {
    throw usage_error("its type is not known").with_hint("put it first, as in 1x8xf32=0.5");
  }

  if (spec.type == kString) return HeldTensor(fill(spec, split_strings(text)));
  const auto words = tokens(text, kSeparators);
  return HeldTensor(fill(spec, std::vector<std::string>(words.begin(), words.end())));
}

std::string format_literal(const TensorView& tensor) {
  std::string text;
  for (const std::int64_t size : tensor.shape) text += fmt::format("{}x", size);
  // IREE's spellings.
  if (tensor.type == kBool) {
    text += "i1";
  } else if (kind_of(tensor.type) == ElementKind::kUnsigned) {
    text += fmt::format("ui{}", name_of(tensor.type).substr(1));
  } else {
    text += name_of(tensor.type);
  }
  std::vector<std::string> words;
  if (tensor.type == kString) {
    std::ranges::transform(tensor.strings(), std::back_inserter(words), quote);
  } else {
    for (std::int64_t i = 0, count = tensor.count(); i < count; ++i) {
      words.push_back((tensor.type == kBool ? "0" : "") + element_text(tensor, i));
    }
  }
  return text + "=" + join(words, " ");
}

}  // namespace nnlap
