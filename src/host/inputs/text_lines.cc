#include "host/inputs/text_lines.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "host/inputs/sample_files.h"
#include "host/inputs/shapes.h"
#include "host/inputs/tokenizer.h"

namespace nnlap {
namespace {

constexpr limits::Limit kTextLines{2'000'000, "lines of text"};

enum class TokenField : std::uint8_t { kId, kMask, kType, kPosition };

struct TokenPort {
  std::size_t port;
  TokenField field;
};

// By the names that Transformers and TensorFlow's BERT give them.
std::optional<TokenField> token_field_of(const TensorSpec& spec) {
  using enum TokenField;
  constexpr auto kNames =
      std::to_array<std::pair<std::string_view, TokenField>>({{"input_ids", kId},
                                                              {"input_word_ids", kId},
                                                              {"attention_mask", kMask},
                                                              {"input_mask", kMask},
                                                              {"token_type_ids", kType},
                                                              {"input_type_ids", kType},
                                                              {"segment_ids", kType},
                                                              {"position_ids", kPosition}});
  if (!spec.shape || spec.shape->empty() || size_of(spec.type) == 0) return std::nullopt;
  for (const auto& [name, field] : kNames) {
    if (contains(spec.name, name) && !contains(spec.name, "decoder_") &&
        !contains(spec.name, "global_"))
      return field;
  }
  return std::nullopt;
}

// A decoder's mask also covers its cache, so it is left to be generated.
bool has_length_of(const TensorSpec& spec, const Shape& ids) {
  const bool is_sum =
      !spec.dimension_names.empty() && is_sum_of_dimensions(spec.dimension_names.back());
  const Shape shape = spec.shape.value_or(Shape());
  return shape.size() == ids.size() &&
         (shape.back() == kFreeDimension ? !is_sum : shape.back() == ids.back());
}

// The ids come first. None if the model takes no ids, or several sets of them.
std::vector<TokenPort> find_token_ports(const Ports& ports) {
  std::vector<TokenPort> found;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (const auto field = token_field_of(ports.specs[i])) found.push_back({i, *field});
  }
  if (std::ranges::count(found, TokenField::kId, &TokenPort::field) != 1) return {};
  std::ranges::sort(found, {}, &TokenPort::field);
  const Shape ids = ports.specs[found.front().port].shape.value_or(Shape());
  const auto others = std::ranges::remove_if(found.begin() + 1, found.end(), [&](TokenPort each) {
    return !has_length_of(ports.specs[each.port], ids);
  });
  found.erase(others.begin(), others.end());
  return found;
}

struct NumberedLines {
  std::vector<std::string_view> texts;
  std::vector<std::uint32_t> numbers;
};

NumberedLines lines_of_text(std::string_view text) {
  const char line_end = contains(text, "\n") ? '\n' : '\r';
  kTextLines.require(std::ranges::count(text, line_end));
  NumberedLines lines;
  std::uint32_t number = 0;
  for (std::string_view line : split(text, line_end)) {
    ++number;
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (trim(line).empty()) continue;
    if (!utf8::is_valid(line))
      throw usage_error("line {} is not UTF-8", number).with_hint("save the file as UTF-8");
    lines.texts.push_back(line);
    lines.numbers.push_back(number);
  }
  return lines;
}

class TextLines final : public SampleSource {
 public:
  TextLines(std::string path, NumberedLines lines, const Ports& ports,
            std::vector<TokenPort> token_ports, const std::filesystem::path& tokenizer)
      : path_(std::move(path)),
        numbers_(std::move(lines.numbers)),
        ports_(ports),
        token_ports_(std::move(token_ports)),
        texts_(tokenizer, lines.texts, most_tokens()) {}

  void describe(const std::filesystem::path& tokenizer, Notices& notices) const {
    notices.note(fmt::format("{}: each line was read as text, with {}", path_, tokenizer.string()));
    if (texts_.cut_texts() == 0) return;
    notices.note(fmt::format("{}: {} of {} lines had to be cut to {} tokens", path_,
                             texts_.cut_texts(), size(), texts_.limit()));
  }

  std::size_t size() const override { return numbers_.size(); }

  TensorList read(std::size_t sample, Notices& notices) const override {
    const Tokens tokens = texts_.at(sample);
    const std::int64_t length = fixed_length().value_or(std::ssize(tokens.ids));
    if (tokens.ids.empty()) throw usage_error("the tokenizer finds no tokens in it");
    if (std::ssize(tokens.ids) > length)
      throw usage_error("a length of {} leaves no room for its special tokens", length);
    if (std::ssize(tokens.ids) < length &&
        std::ranges::count(token_ports_, TokenField::kMask, &TokenPort::field) == 0) {
      notices.note(fmt::format("{}: lines were padded to {} tokens, with no mask to hide that",
                               path_, length));
    }
    TensorList tensors;
    for (const TokenPort& each : token_ports_)
      tensors.push_back({ports_.specs[each.port].name, HeldTensor(fill(each, tokens, length))});
    return tensors;
  }

  std::string place_of(std::size_t sample) const override { return path_ + ": " + name_of(sample); }
  std::string name_of(std::size_t sample) const override {
    return fmt::format("line {}", numbers_[sample]);
  }

  // The ids tell both the text and how it was tokenised and cut.
  std::string hash() const override {
    std::string hash;
    for (std::size_t sample = 0; sample < size(); ++sample)
      hash = hash_of_text(hash.append(as_text(std::as_bytes(texts_.at(sample).ids))));
    return hash;
  }

  SampleLayout layout() const override { return {.are_rows = true}; }
  bool fills_companions() const override { return true; }

 private:
  const TensorSpec& ids_spec() const { return ports_.specs[token_ports_.front().port]; }

  std::optional<std::int64_t> fixed_length() const {
    const std::int64_t length = ids_spec().shape.value_or(Shape{kFreeDimension}).back();
    return length != kFreeDimension ? std::optional(length) : std::nullopt;
  }

  std::optional<std::int64_t> most_tokens() const {
    const std::optional<Shape>& bound = ids_spec().bound;
    return fixed_length() || !bound ? fixed_length() : bound->back();
  }

  std::int64_t value_of(TokenField field, const Tokens& tokens, std::int64_t token) const {
    const bool is_real = token >= 0 && token < std::ssize(tokens.ids);
    if (field == TokenField::kId) return is_real ? tokens.ids[token] : texts_.padding().id;
    if (field == TokenField::kType) return is_real ? tokens.types[token] : texts_.padding().type;
    if (field == TokenField::kPosition) return std::max<std::int64_t>(token, 0);
    return is_real ? 1 : 0;
  }

  // The line is repeated across the batch, as an image is.
  Tensor fill(TokenPort target, const Tokens& tokens, std::int64_t length) const {
    const TensorSpec& spec = ports_.specs[target.port];
    Shape shape = spec.shape.value_or(Shape{length});
    std::ranges::replace(shape, kFreeDimension, 1);
    shape.back() = length;
    const std::int64_t lead = texts_.padding().goes_first ? length - std::ssize(tokens.ids) : 0;
    Tensor tensor(spec.type, shape);
    for (std::int64_t i = 0, count = tensor.view().count(); i < count; ++i) {
      const std::int64_t value = value_of(target.field, tokens, (i % length) - lead);
      if (!store_number(tensor, i, static_cast<Exact>(value))) {
        throw usage_error("{}: {} is not a value of {}", ports_.label(target.port), value,
                          nnlap::name_of(spec.type));
      }
    }
    return tensor;
  }

  std::string path_;
  std::vector<std::uint32_t> numbers_;
  Ports ports_;
  std::vector<TokenPort> token_ports_;
  TokenizedTexts texts_;
};

}  // namespace

std::unique_ptr<SampleSource> open_text_lines(const std::filesystem::path& path, const Ports& ports,
                                              std::size_t own_port,
                                              const std::filesystem::path& tokenizer,
                                              Notices& notices) {
  if (ports.side != Side::kInput) return nullptr;
  std::vector<TokenPort> token_ports = find_token_ports(ports);
  if (std::ranges::count(token_ports, own_port, &TokenPort::port) == 0) return nullptr;
  const std::string text = read_decoded(path, limits::kDataBytes);
  if (is_list_of_literals(text, ports)) return nullptr;
  if (tokenizer.empty()) {
    throw usage_error("it holds words and not tensors, but the model has no tokenizer.json")
        .with_hint("put that file beside the model, or one folder up");
  }
  auto lines = std::make_unique<TextLines>(path, lines_of_text(text), ports, std::move(token_ports),
                                           tokenizer);
  lines->describe(tokenizer, notices);
  return lines;
}

}  // namespace nnlap
