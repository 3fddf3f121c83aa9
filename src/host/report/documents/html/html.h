#pragma once

#include <span>
#include <string>

#include "host/history/stored.h"

namespace nnlap {

// One page that needs no network. Its conclusion and its tables need no scripts either.
std::string to_html(std::span<const StoredDocument> documents);

}  // namespace nnlap
