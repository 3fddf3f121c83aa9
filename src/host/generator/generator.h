#pragma once

#include "host/request/generate_request.h"
#include "host/result/findings.h"

// The generator module measures language models. core/plan/generation.h defines the terms.
//
//   entry_list.h  pairs models with backends, and tries each such entrant out
//   script.h      makes the tokens that all are given
//   quality.h     forces a text on them, and judges what they predict
//   settings.h    lists the depths and lengths, at each of which the sampler races them
//   figures.h     turns the timed steps into rates
namespace nnlap {

// A result for each entrant, setting after setting. Only those of one setting are compared, and
// there is a winner only if there is one setting.
Findings generate(const GenerateRequest& request);

}  // namespace nnlap
