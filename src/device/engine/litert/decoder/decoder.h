#pragma once

#include <memory>

#include "core/model/model.h"
#include "core/plan/plan.h"
#include "device/engine/decoder.h"
#include "device/engine/litert/api.h"

// Runs a .tflite language model, as core/model/tflite/decoder_layout.h describes it. chunks.h
// divides a prompt among the signatures, and each of those is a SignatureCall.
namespace nnlap::litert {

// `api` and `environment` must outlive the decoder. Refuses an accelerator.
std::unique_ptr<Decoder> make_decoder(const Api& api, Environment* environment,
                                      const Segment& segment, const nnlap::Model& model);

}  // namespace nnlap::litert
