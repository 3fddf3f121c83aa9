#pragma once

#include "core/model/gguf/header.h"
#include "core/model/model.h"

namespace nnlap::gguf {

// A model may be split into the parts NAME-00001-of-0000N.gguf and on. `file` is then the first,
// and the others become its weight files.
Model read(const MappedFile& file);

// The metadata of a model that has been read, with the tensors of all its parts.
Header header_of(const Model& model);

}  // namespace nnlap::gguf
