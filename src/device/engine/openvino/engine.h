#pragma once

#include "device/engine/session.h"

namespace nnlap::openvino {

// OpenVINO, on any of its devices, through its C API.
std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file);

}  // namespace nnlap::openvino
