#pragma once

#include <cstdint>

// The field numbers of ONNX's messages, as far as nnlap uses them.
namespace nnlap::onnx {

struct ModelField {
  enum : std::uint8_t { kIrVersion = 1, kProducer, kProducerVersion = 3, kGraph = 7, kOpset = 8 };
};
struct OpsetField {
  enum : std::uint8_t { kDomain = 1, kVersion = 2 };
};
struct GraphField {
  enum : std::uint8_t {
    kNode = 1,
    kName = 2,
    kInitializer = 5,
    kInput = 11,
    kOutput,
    kValueInfo,
    kSparseInitializer = 15
  };
};
struct NodeField {
  enum : std::uint8_t { kInput = 1, kOutput, kName, kType, kAttribute, kDomain = 7 };
};
struct AttributeField {
  enum : std::uint8_t {
    kName = 1,
    kReal,
    kInteger,
    kText,
    kTensor,
    kGraph,
    kReals,
    kIntegers,
    kTexts,
    kTensors,
    kType = 20,
    kSparseTensor = 22,
  };
};
struct AttributeType {
  enum : std::uint8_t { kReal = 1, kInteger, kText };
};
struct TensorField {
  enum : std::uint8_t {
    kDims = 1,
    kDataType,
    kFloatData = 4,
    kInt32Data,
    kStringData,
    kInt64Data,
    kName,
    kRawData,
    kDoubleData,
    kUint64Data,
    kExternalData = 13,
    kDataLocation,
  };
};
struct SparseTensorField {
  enum : std::uint8_t { kValues = 1, kIndices, kDims };
};
struct ValueInfoField {
  enum : std::uint8_t { kName = 1, kType = 2 };
};
struct TypeField {
  enum : std::uint8_t { kTensorType = 1, kSequenceType = 4, kMapType, kOptionalType = 9 };
};
struct HolderTypeField {
  enum : std::uint8_t { kElementType = 1 };
};
struct MapTypeField {
  enum : std::uint8_t { kKeyType = 1, kValueType };
};
struct TensorTypeField {
  enum : std::uint8_t { kElementType = 1, kShape = 2 };
};
struct ShapeField {
  enum : std::uint8_t { kDimension = 1 };
};
struct DimensionField {
  enum : std::uint8_t { kSize = 1, kName = 2 };
};

}  // namespace nnlap::onnx
