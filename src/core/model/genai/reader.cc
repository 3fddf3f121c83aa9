#include "core/model/genai/reader.h"

#include "core/base/text.h"
#include "core/model/allowance.h"

namespace nnlap::genai {

bool matches(std::span<const std::byte> file) {
  const std::string_view text = as_text(file);
  return text.starts_with("{") && contains(text, "\"decoder\"") && contains(text, "\"search\"");
}

Model read(const MappedFile& file) {
  Model model{.format = ModelFormat::kGenai, .file = file};
  GraphAllowance allowance;
  add_signature_without_graph(model, {}, allowance);
  return model;
}

}  // namespace nnlap::genai
