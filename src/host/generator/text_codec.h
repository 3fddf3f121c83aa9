#pragma once

#include <filesystem>

#include "host/generator/entrant.h"

namespace nnlap {

// A model's tokenizer: its engine's, or else a tokenizer.json. Each call starts a process, and so
// takes many texts at once.
class TextCodec {
 public:
  // `file` is in place of the model's own, unless it is empty. Nothing if there is no tokenizer.
  static std::optional<TextCodec> of(Entrant& entrant, const std::filesystem::path& file);

  std::vector<protocol::Tokenized> encode(std::span<const std::string_view> texts) const;
  std::vector<std::string> decode(std::span<const TokenIds> sequences) const;

  // For messages.
  std::string name() const;

 private:
  TextCodec(Entrant& entrant, std::filesystem::path file)
      : entrant_(&entrant), file_(std::move(file)) {}

  Entrant* entrant_;
  std::filesystem::path file_;  // Empty for the engine's.
};

}  // namespace nnlap
