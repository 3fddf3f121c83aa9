#pragma once

#include "core/base/mapped_file.h"
#include "core/protocol/messages.h"

namespace nnlap {

// The supervisor's side of staging. A file appears under its name only when it is whole.

protocol::Missing find_missing(const protocol::FindMissing& request);

// Takes the file's bytes from `input`, all of them even if they cannot be written.
void receive_file(const protocol::PutFile& request, int input);

void adopt_file(const protocol::AdoptFile& request);

}  // namespace nnlap
