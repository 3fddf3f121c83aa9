#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/model/census.h"
#include "core/model/decoder_facts.h"
#include "core/plan/engine_facts.h"
#include "core/system/device_info.h"

// What the commands that measure nothing find.
namespace nnlap {

struct SignatureSummary {
  std::string file;  // Within a package; otherwise empty.
  std::string name;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::vector<TensorSpec> optional_inputs;
  std::vector<Shape> counted_shapes;  // The input shapes for which the arithmetic was counted.
  std::string precision;
  std::optional<Census> census;  // A compiled module has no graph.
};

struct ModelSummary {
  std::string path;
  std::string format;
  std::string producer;
  std::int64_t opset = 0;
  std::uint64_t bytes = 0;  // With any weight files.
  std::vector<SignatureSummary> signatures;
  std::vector<std::string> connections;  // Between a package's models.

  // A format that only generates has no signatures, and one of `decoder` and `why_no_decoder`.
  std::optional<DecoderFacts> decoder;
  std::string why_no_decoder;
  std::vector<WeightTally> weights;  // Of a decoder, and of any GGUF file.
};

struct DeviceStatus {
  DeviceInfo device;  // Only its name, if it is unavailable.
  std::optional<Error> unavailable;
};

struct BackendStatus {
  std::string name;
  std::vector<std::string> formats;
  EngineIdentity engine;
  std::optional<Error> unavailable;
};

}  // namespace nnlap
