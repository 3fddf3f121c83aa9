#pragma once

#include <cstdint>

// The parts of the .ort schema that nnlap reads: the slot of each field, by table.
namespace nnlap::ort_file {

struct SessionSlot {
  enum : std::uint8_t { kModel = 1 };
};
struct ModelSlot {
  enum : std::uint8_t { kIrVersion, kOpsets, kProducer, kProducerVersion, kGraph = 7 };
};
struct OpsetSlot {
  enum : std::uint8_t { kDomain, kVersion };
};
struct GraphSlot {
  enum : std::uint8_t {
    kInitializers,
    kValues,
    kNodes,
    kInputs = 5,
    kOutputs,
    kSparseInitializers
  };
};
struct NodeSlot {
  enum : std::uint8_t {
    kName,
    kDomain = 2,
    kIndex = 4,
    kType,
    kInputs = 8,
    kOutputs,
    kAttributes,
    kImplicitInputs = 12,
  };
};
struct AttributeSlot {
  enum : std::uint8_t {
    kName,
    kType = 2,
    kReal,
    kInteger,
    kText,
    kTensor,
    kGraph,
    kReals,
    kIntegers,
    kTexts,
    kTensors,
  };
};
struct TensorSlot {
  enum : std::uint8_t { kName, kDims = 2, kType, kData, kStrings };
};
struct SparseTensorSlot {
  enum : std::uint8_t { kValues, kIndices, kDims };
};
struct ValueSlot {
  enum : std::uint8_t { kName, kType = 2 };
};
struct TypeSlot {
  enum : std::uint8_t { kKind = 1, kDetails };
};
struct TypeKind {
  enum : std::uint8_t { kTensor = 1, kSequence, kMap };
};
struct TensorTypeSlot {
  enum : std::uint8_t { kElementType, kShape };
};
struct SequenceTypeSlot {
  enum : std::uint8_t { kElementType };
};
struct MapTypeSlot {
  enum : std::uint8_t { kKeyType, kValueType };
};
struct ShapeSlot {
  enum : std::uint8_t { kDimensions };
};
struct DimensionSlot {
  enum : std::uint8_t { kExtent };
};
struct ExtentSlot {
  enum : std::uint8_t { kKind, kSize, kName };
};
struct ExtentKind {
  enum : std::uint8_t { kSize = 1, kName };
};

}  // namespace nnlap::ort_file
