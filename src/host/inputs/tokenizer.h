#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/clock.h"
#include "core/base/mapped_file.h"

// Turns text into a model's tokens, with Hugging Face's `tokenizers` package in a child process.
namespace nnlap {

// The tokenizer.json beside a model or one folder up, or else beside what the model's link leads
// to. Empty if there is none.
std::filesystem::path find_tokenizer(const std::filesystem::path& model);

// One text, with the special tokens that the model expects around it, and no padding.
struct Tokens {
  std::span<const std::int32_t> ids;
  std::span<const std::int32_t> types;
  Nanoseconds time = 0;  // That the tokenizer took, to the microsecond.
};

struct TokenPadding {
  std::int32_t id = 0;
  std::int32_t type = 0;
  bool goes_first = false;
};

class TokenizedTexts {
 public:
  // The texts are UTF-8 with no NUL. Each is cut to `most_tokens`, or else to the least of the
  // limits in `tokenizer` and in the tokenizer_config.json and config.json beside it.
  TokenizedTexts(const std::filesystem::path& tokenizer, std::span<const std::string_view> texts,
                 std::optional<std::int64_t> most_tokens);

  std::size_t size() const { return starts_.size(); }
  Tokens at(std::size_t text) const;  // Valid while this object lives.

  const TokenPadding& padding() const { return padding_; }
  std::int64_t limit() const { return limit_; }
  std::int64_t cut_texts() const { return cut_texts_; }

 private:
  std::span<const std::int32_t> words() const;

  MappedFile file_;                  // As tokenize_texts.py describes it.
  std::vector<std::size_t> starts_;  // Of each text's record, among the words.
  TokenPadding padding_;
  std::int64_t limit_ = 0;
  std::int64_t cut_texts_ = 0;
};

// With the names of special tokens.
std::string detokenize(const std::filesystem::path& tokenizer, std::span<const std::int32_t> ids);

}  // namespace nnlap
