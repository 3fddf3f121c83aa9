#pragma once

#include <span>

#include "host/report/text/page.h"
#include "host/result/listings.h"

namespace nnlap {

void write_model(Page& page, const ModelSummary& model);
void write_backends(Page& page, std::span<const BackendStatus> backends);

void write_devices(Page& page, std::span<const DeviceStatus> devices);

}  // namespace nnlap
