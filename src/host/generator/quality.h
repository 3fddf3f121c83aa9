#pragma once

#include "host/generator/forcing.h"

namespace nnlap {

// Gives each entrant its quality and its check. docs/generating.md has the rules.
void judge_quality(std::vector<Entrant*> entrants, const Script& script, Windows windows,
                   const QualityRequest& request, Observer& observer);

}  // namespace nnlap
