#include "core/model/gguf/tensor_types.h"

#include <algorithm>
#include <array>

namespace nnlap::gguf {
namespace {

constexpr auto kTensorTypes = std::to_array<TensorType>({
    {0, "F32", 32, 1, 4},        {1, "F16", 16, 1, 2},        {2, "Q4_0", 4, 32, 18},
    {3, "Q4_1", 4, 32, 20},      {6, "Q5_0", 5, 32, 22},      {7, "Q5_1", 5, 32, 24},
    {8, "Q8_0", 8, 32, 34},      {9, "Q8_1", 8, 32, 36},      {10, "Q2_K", 2, 256, 84},
    {11, "Q3_K", 3, 256, 110},   {12, "Q4_K", 4, 256, 144},   {13, "Q5_K", 5, 256, 176},
    {14, "Q6_K", 6, 256, 210},   {15, "Q8_K", 8, 256, 292},   {16, "IQ2_XXS", 2, 256, 66},
    {17, "IQ2_XS", 2, 256, 74},  {18, "IQ3_XXS", 3, 256, 98}, {19, "IQ1_S", 1.5, 256, 50},
    {20, "IQ4_NL", 4, 32, 18},   {21, "IQ3_S", 3, 256, 110},  {22, "IQ2_S", 2, 256, 82},
    {23, "IQ4_XS", 4, 256, 136}, {24, "I8", 8, 1, 1},         {25, "I16", 16, 1, 2},
    {26, "I32", 32, 1, 4},       {27, "I64", 64, 1, 8},       {28, "F64", 64, 1, 8},
    {29, "IQ1_M", 1.5, 256, 56}, {30, "BF16", 16, 1, 2},      {34, "TQ1_0", 1.6, 256, 54},
    {35, "TQ2_0", 2, 256, 66},   {39, "MXFP4", 4, 32, 17},    {40, "NVFP4", 4, 64, 36},
    {41, "Q1_0", 1, 128, 18},    {42, "Q2_0", 2, 64, 18},
});

}  // namespace

const TensorType* find_tensor_type(std::uint32_t id) {
  const auto* const found = std::ranges::find(kTensorTypes, id, &TensorType::id);
  return found == kTensorTypes.end() ? nullptr : found;
}

const TensorType* find_tensor_type(std::string_view name) {
  const auto* const found = std::ranges::find(kTensorTypes, name, &TensorType::name);
  return found == kTensorTypes.end() ? nullptr : found;
}

}  // namespace nnlap::gguf
