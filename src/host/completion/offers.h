#pragma once

#include "host/completion/completion.h"

namespace nnlap {

// What a shell can offer as an argument's value.
struct Offer {
  // "files", "folders", "tensors" for files after an @, or "none". The scripts go by these words.
  std::string_view paths = "none";
  std::vector<std::string> words;
  bool may_be_named = false;  // It may follow NAME=.
};

Offer offer_for(const ArgumentOutline& argument);

}  // namespace nnlap
