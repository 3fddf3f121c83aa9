#include "study/agreement.h"

#include <gtest/gtest.h>

#include "tensor_files/literal.h"

namespace nnlap {
namespace {

using enum Agreement;

Agreement judge(std::string_view actual, std::string_view reference, const Leeway& leeway,
                const TensorSpec& spec = {}) {
  return judge_output(spec, parse_literal(actual, {}).view(), parse_literal(reference, {}).view(),
                      leeway)
      .status;
}

TEST(Agreement, FullPrecisionIsJudgedByTheWorstElement) {
  const Leeway f32{.float_type = ElementType::kF32};
  EXPECT_EQ(judge("3xf32=100 0 1.05", "3xf32=100 0.01 1", f32), kPass);
  EXPECT_EQ(judge("3xf32=100 0 1.5", "3xf32=100 0 1", f32), kDiffers);
  EXPECT_EQ(judge("2xf32=1 nan", "2xf32=1 2", f32), kDiffers);
  EXPECT_EQ(judge("2x1xf32=1 2", "1x2xf32=1 2", f32), kDiffers);
}

TEST(Agreement, CoarserFloatsGetMoreRoom) {
  EXPECT_EQ(judge("2xf32=1.02 2", "2xf32=1 2", {.float_type = ElementType::kF16}), kPass);
  EXPECT_EQ(judge("2xf32=1.2 2", "2xf32=1 2", {.float_type = ElementType::kF16}), kDiffers);
  EXPECT_EQ(judge("2xf32=1.2 2", "2xf32=1 2", {.float_type = ElementType::kBF16}), kPass);
}

TEST(Agreement, QuantisedOutputsAreJudgedAboutTheirZeroPoint) {
  const TensorSpec spec{.quantization = Quantization{0.1, 128}};
  EXPECT_EQ(judge("2xu8=131 128", "2xu8=128 128", {.quantized = true}, spec), kPass);
  EXPECT_EQ(judge("2xu8=138 128", "2xu8=128 138", {.quantized = true}, spec), kDiffers);
}

TEST(Agreement, ProbabilitiesMayFlipNearATieButNotFromCertainty) {
  const TensorSpec spec{.quantization = Quantization{1.0 / 256, 0}};
  const Leeway softmax{.quantized = true, .squashed = true};
  EXPECT_EQ(judge("2xu8=90 166", "2xu8=166 90", softmax, spec), kPass);
  EXPECT_EQ(judge("2xu8=90 166", "2xu8=166 90", {.quantized = true}, spec), kDiffers);
  EXPECT_EQ(judge("2xu8=5 250", "2xu8=250 5", softmax, spec), kDiffers);
}

TEST(Agreement, IntegersMustBeEqualUnlessATieCanExplainIt) {
  EXPECT_EQ(judge("2xi64=1 2", "2xi64=1 3", {}), kDiffers);
  EXPECT_EQ(judge("2xi64=1 2", "2xi64=1 3", {.selecting_source = "ArgMax"}), kUnchecked);
  EXPECT_EQ(judge("2xi64=1 2", "2xi64=1 2", {.selecting_source = "ArgMax"}), kPass);
}

}  // namespace
}  // namespace nnlap
