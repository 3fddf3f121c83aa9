#pragma once

#include "core/model/model.h"

namespace nnlap::gguf {

Model read(const MappedFile& file);

}  // namespace nnlap::gguf
