#pragma once

#include "core/protocol/messages.h"
#include "device/engine/session.h"

namespace nnlap {

// Takes each accelerator's run apart. A driver may return before its work is done, and only a
// download is sure to wait. So each leg is timed with a download behind it, less a download alone.
protocol::AcceleratorSurvey survey_accelerators(Session& session,
                                                const protocol::SurveyAccelerators& request);

}  // namespace nnlap
