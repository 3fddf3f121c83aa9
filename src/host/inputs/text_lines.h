#pragma once

#include "host/inputs/sample_source.h"

namespace nnlap {

// A .txt with a sample on each line that is not empty, for a model's token ids and the inputs that
// go with them. Null if the file is a list of literals, or `own_port` is not for tokens.
std::unique_ptr<SampleSource> open_text_lines(const std::filesystem::path& path, const Ports& ports,
                                              std::size_t own_port,
                                              const std::filesystem::path& tokenizer,
                                              Notices& notices);

}  // namespace nnlap
