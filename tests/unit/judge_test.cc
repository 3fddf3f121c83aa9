#include "host/verify/judge.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "core/tensor/elements.h"
#include "host/inputs/random.h"

namespace nnlap::verify {
namespace {

using enum Agreement;
using enum Arithmetic;

constexpr std::int64_t kChannels = 40;
constexpr std::int64_t kRows = 8;
constexpr std::uint64_t kJudgedSamples = 8;

// Given an element's place in its sample, the reference's value, and noise from -1 to 1.
using Alteration = std::function<double(std::int64_t, double, double)>;

Tensors series(const Alteration& alter, std::uint64_t noise_seed = 1) {
  Tensors tensors;
  for (std::uint64_t sample = 0; sample < kJudgedSamples; ++sample) {
    Random values({sample});
    Random noise({sample, noise_seed});
    Tensor tensor(ElementType::kF32, {kRows, kChannels});
    for (std::int64_t i = 0; i < kRows * kChannels; ++i) {
      const double value = alter(i, (2 * values.unit()) - 1, (2 * noise.unit()) - 1);
      store_element(tensor.bytes(), i, static_cast<float>(value));
    }
    tensors.emplace_back(std::move(tensor));
  }
  return tensors;
}

Alteration noisy(double share) {
  return [share](std::int64_t, double value, double noise) { return value + (share * noise); };
}

Agreement status_of(const Alteration& actual, Arithmetic arithmetic,
                    const Alteration& reference = noisy(0), const Alteration& dithered = {}) {
  Evidence evidence{.actual = series(actual), .reference = series(reference)};
  evidence.foils = foils_within(evidence.reference);
  if (dithered) evidence.dithered = series(dithered, 2);
  return judge(evidence, {arithmetic}).status;
}

TEST(Judge, CoarserArithmeticGetsMoreRoom) {
  for (const auto& [arithmetic, within, beyond] :
       {std::tuple(kSingle, 1e-4, 1e-2), std::tuple(kHalf, 0.05, 0.2),
        std::tuple(kBrainFloat, 0.2, 0.6), std::tuple(kQuantized, 0.2, 0.4),
        std::tuple(kRequantized, 0.3, 0.45)}) {
    EXPECT_EQ(status_of(noisy(within), arithmetic), kPass);
    EXPECT_EQ(status_of(noisy(beyond), arithmetic), kDiffers);
  }
}

TEST(Judge, NoiseIsExcusedOnlyAsFarAsDitheringShowsIt) {
  EXPECT_EQ(status_of(noisy(0.6), kQuantized), kDiffers);
  EXPECT_EQ(status_of(noisy(0.6), kQuantized, noisy(0), noisy(0.6)), kPass);
  EXPECT_EQ(status_of(noisy(0.6), kQuantized, noisy(0), noisy(0.2)), kDiffers);
  EXPECT_EQ(status_of(noisy(2), kQuantized, noisy(0), noisy(2)), kUnchecked);
}

TEST(Judge, AnOffsetDoesNotWidenTheLimit) {
  const auto lifted = [](std::int64_t, double value, double) { return 20 + value; };
  const auto flat = [](std::int64_t, double, double) { return 20.0; };
  EXPECT_EQ(status_of(flat, kQuantized, lifted), kDiffers);
  EXPECT_EQ(status_of(flat, kQuantized, flat), kUnchecked);
}

TEST(Judge, OneChannelThatStandsOutDiffers) {
  const auto one_off = [](std::int64_t i, double value, double noise) {
    return value + ((i % kChannels == 7 ? 0.5 : 0.01) * noise);
  };
  EXPECT_EQ(status_of(one_off, kQuantized), kDiffers);
}

TEST(Judge, ANarrowFloatMayTurnAMaskIntoMinusInfinity) {
  const auto masked_by = [](double low) {
    return [low](std::int64_t i, double value, double) { return i % 3 == 0 ? low : value; };
  };
  EXPECT_EQ(status_of(masked_by(-HUGE_VAL), kHalf, masked_by(-3e38)), kPass);
  EXPECT_EQ(status_of(masked_by(-HUGE_VAL), kSingle, masked_by(-3e38)), kDiffers);
}

}  // namespace
}  // namespace nnlap::verify
