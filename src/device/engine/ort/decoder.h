#pragma once

#include <memory>

#include "core/model/onnx/decoder_ports.h"
#include "device/engine/decoder.h"
#include "device/engine/ort/loaded_model.h"

namespace nnlap::ort {

std::unique_ptr<Decoder> make_decoder(LoadedModel model, onnx::DecoderPorts ports);

}  // namespace nnlap::ort
