#pragma once

#if __has_include(<openvino/c/openvino.h>)

#include <memory>

#include "core/model/onnx/decoder_ports.h"
#include "device/engine/decoder.h"
#include "device/engine/openvino/loaded_model.h"

namespace nnlap::openvino {

std::unique_ptr<Decoder> make_decoder(LoadedModel model, onnx::DecoderPorts ports);

}  // namespace nnlap::openvino

#endif
