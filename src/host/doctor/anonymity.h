#pragma once

#include <string>
#include <vector>

#include "host/result/checkup.h"

namespace nnlap {

// What would tell whose device or machine a checkup is of.
struct Identifiers {
  std::vector<std::string> names;  // Serial numbers, hosts and users; a `cmd:` device's command.
  std::vector<std::string>
      folders;  // Those that may have a space, and so no telling where they end.
};

// This machine's host name, user and folders.
Identifiers own_identifiers();

// A checkup that can be made public. It has none of the identifiers, and no path but the system's
// own. What a link printed is cut down to the known phrases in it, since ssh, for one, prints names
// that nnlap was never told.
Checkup anonymised(Checkup checkup, Identifiers identifiers);

}  // namespace nnlap
