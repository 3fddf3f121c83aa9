#include "core/model/gguf/reader.h"

#include "core/base/text.h"
#include "core/model/allowance.h"

namespace nnlap::gguf {

Model read(const MappedFile& file) {
  Model model{.format = ModelFormat::kGguf, .file = file};
  GraphAllowance allowance;
  add_signature_without_graph(model, {}, allowance);
  return model;
}

}  // namespace nnlap::gguf
