#pragma once

#include "host/request/output_request.h"
#include "host/verify/output_verdicts.h"

namespace nnlap {

// Whether the request limits how far a candidate may be from the original.
bool has_budget(const OutputRequest& request);

// "a drop of at most 1 point and a cosine of at least 0.99".
std::string budget_text(const OutputRequest& request);

// Lets the budget of `verdicts.accuracy`, if it has one, decide `verdicts.check`:
//
//   met         the check passes, unless it saw a NaN or an infinity on one side only, or a
//               difference under the user's own tolerance
//   missed      it differs
//   unsettled   the check's own verdict stands
//
// Warns where the samples are too few to settle the budget. `request` is the check's.
void apply_budget(OutputVerdicts& verdicts, const OutputRequest& request = {});

// For a candidate that could not be set against the original. It does not pass.
void leave_budget_unjudged(OutputVerdicts& verdicts, const std::string& why);

}  // namespace nnlap

// The limits in words, as BudgetVerdict::limit has them.
namespace nnlap::accuracy {

std::string drop_limit_text(std::string_view metric, double most);
std::string cosine_limit_text(std::string_view metric, double least);
std::string tolerance_text(double most);

}  // namespace nnlap::accuracy
