#pragma once

#include <memory>

#include "device/engine/decoder.h"
#include "device/engine/llamacpp/api.h"
#include "device/engine/llamacpp/options.h"

namespace nnlap::llamacpp {

// Sets llama.cpp up as llama-bench does. `api` must outlive the decoder.
std::unique_ptr<Decoder> make_decoder(const Api& api, const Options& options,
                                      const std::string& file);

}  // namespace nnlap::llamacpp
