#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/model/flat_table.h"
#include "core/tensor/element_type.h"

// The parts of the .tflite schema that nnlap reads: the slot of each field, by table.

namespace nnlap::tflite {

struct ModelSlot {
  enum : std::uint8_t {
    kVersion,
    kOperatorCodes,
    kSubgraphs,
    kDescription,
    kBuffers,
    kMetadata = 6,
    kSignatures,
    kExternalGroups,
    kExternalBuffers,
  };
};
struct ExternalGroupSlot {
  enum : std::uint8_t { kName };
};
struct ExternalBufferSlot {
  enum : std::uint8_t { kId, kGroup, kOffset, kLength };
};
struct SubgraphSlot {
  enum : std::uint8_t { kTensors, kInputs, kOutputs, kOperators, kName, kCircleLayout };
};
struct TensorSlot {
  enum : std::uint8_t {
    kShape,
    kType,
    kBuffer,
    kName,
    kQuantization,
    kIsVariable,
    kSparsity,
    kShapeSignature,
    kHasRank,
    kVariants,
    kExternalBuffer,
    kCircleCompression = kExternalBuffer,
  };
};
struct QuantizationSlot {
  enum : std::uint8_t { kScale = 2, kZeroPoint, kDetailsType, kDetails };
};
struct BufferSlot {
  enum : std::uint8_t { kData, kOffset, kSize };
};
struct OperatorCodeSlot {
  enum : std::uint8_t { kNarrowCode, kCustomName, kVersion, kCode };
};
struct OperatorSlot {
  enum : std::uint8_t {
    kCodeIndex,
    kInputs,
    kOutputs,
    kOptionsType,
    kOptions,
    kCustomOptions,
    kCustomFormat,
    kMutatedInputs,
    kIntermediates,
    kLargeOptionsOffset,
    kLargeOptionsSize,
    kMoreOptionsType,
    kMoreOptions,
  };
};
struct MetadataSlot {
  enum : std::uint8_t { kName, kBuffer };
};
struct SignatureSlot {
  enum : std::uint8_t { kInputs, kOutputs, kKey, kSubgraph = 4 };
};
struct TensorMapSlot {
  enum : std::uint8_t { kName, kTensor };
};

inline constexpr int kCustomOperatorCode = 32;

ElementType element_type_of(int code);

// The code in an OperatorCode table. Operators that only circle has get negative codes.
int operator_code(const FlatTable& table);

// Nothing for a code newer than this table.
std::optional<std::string_view> builtin_operator_name(int code);

}  // namespace nnlap::tflite
