#pragma once

#include "host/history/stored.h"

namespace nnlap {

// A row for each result, with plain numbers.
std::string to_csv(std::span<const StoredDocument> documents);

}  // namespace nnlap
