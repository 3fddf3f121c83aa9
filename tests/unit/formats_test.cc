#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/error.h"
#include "core/plan/backend_spec.h"
#include "core/system/cpu_set.h"
#include "core/tensor/half.h"
#include "host/report/text/units.h"
#include "host/tensor_files/literal.h"
#include "host/tensor_files/npy.h"

namespace nnlap {
namespace {

Tensor any_integers() {
  const ElementType type =
      *rc::gen::element(ElementType::kI8, ElementType::kU16, ElementType::kI64, ElementType::kU64);
  Tensor tensor(type, *rc::gen::container<Shape>(*rc::gen::inRange(0, 4),
                                                 rc::gen::inRange<std::int64_t>(0, 4)));
  for (std::byte& byte : tensor.bytes()) byte = std::byte{*rc::gen::arbitrary<std::uint8_t>()};
  return tensor;
}

bool same(const TensorView& left, const TensorView& right) {
  return left.type == right.type && left.shape == right.shape &&
         std::ranges::equal(left.bytes, right.bytes);
}

TEST(Formats, LiteralsAndNpyReadBackWhatWasWritten) {
  EXPECT_TRUE(rc::check([] {
    const Tensor tensor = any_integers();
    const std::string npy = format_npy(tensor.view());
    RC_ASSERT(same(parse_literal(format_literal(tensor.view()), {}).view(), tensor.view()));
    RC_ASSERT(same(parse_npy(std::as_bytes(std::span(npy))).view(), tensor.view()));
  }));
}

TEST(Formats, ADamagedNpyIsReadWithinItsBytesOrRefused) {
  EXPECT_TRUE(rc::check([] {
    std::string npy = format_npy(any_integers().view());
    npy[*rc::gen::inRange<std::size_t>(0, npy.size())] = *rc::gen::arbitrary<char>();
    try {
      RC_ASSERT(parse_npy(std::as_bytes(std::span(npy))).bytes().size() < npy.size());
    } catch (const Error& error) {
      RC_ASSERT(error.fault() == Fault::kUsage);
    }
  }));
}

template <typename Narrow>
void expect_every_value_survives_widening() {
  for (std::uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const auto wide = static_cast<double>(std::bit_cast<Narrow>(static_cast<std::uint16_t>(bits)));
    ASSERT_TRUE(std::isnan(wide) || Narrow(wide).bits == bits) << bits;
  }
}

TEST(Formats, NarrowFloatsRoundToNearestEven) {
  expect_every_value_survives_widening<Float16>();
  expect_every_value_survives_widening<BFloat16>();
  EXPECT_EQ(static_cast<double>(Float16(2049)), 2048);
  EXPECT_EQ(static_cast<double>(Float16(2051)), 2052);
  // As floats, these three would be ties.
  EXPECT_EQ(static_cast<double>(Float16(2049 + 1e-9)), 2050);
  EXPECT_EQ(static_cast<double>(Float16(-2051 + 1e-9)), -2050);
  EXPECT_EQ(static_cast<double>(BFloat16(257 + 1e-9)), 258);
  EXPECT_EQ(Float16(65520).bits, 0x7c00);
  EXPECT_EQ(BFloat16(1).bits, 0x3f80);
}

TEST(Formats, BackendSpecsReadBackWhatWasWritten) {
  const BackendSpec spec =
      parse_backend_spec("OpenVINO:CPU, threads=all,precision=fp16,set.LIST=a,b,lib=/x=y.so");
  EXPECT_EQ(spec.text(), "openvino:cpu,threads=all,precision=f16,lib=/x=y.so,set.LIST=a,b");
  EXPECT_EQ(parse_backend_spec(spec.text()), spec);
}

TEST(Formats, CpuListsAndMasks) {
  const std::array eight{Cluster{{0, 1, 2, 3, 4, 5, 6, 7}}};
  EXPECT_EQ(format_cpus(select_cpus("0xf1", eight)), "0,4-7");
  EXPECT_EQ(select_cpus("6,1-2", eight), (CpuSet{1, 2, 6}));
  try {
    select_cpus("80", eight);
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_NE(error.hint().find("0x80"), std::string::npos);
  }
}

TEST(Formats, NumbersKeepThreeDigitsAcrossUnits) {
  EXPECT_EQ(format_time(999.4), "999 ns");
  EXPECT_EQ(format_time(999.6), "1.00 µs");
  EXPECT_EQ(format_time(9'996'000.0), "10.0 ms");
  EXPECT_EQ(format_time(4e12), "4000 s");
  EXPECT_EQ(format_count(3'470'000), "3.47 M");
  EXPECT_EQ(format_kilobytes(21 * 1024), "21.0 MB");
}

}  // namespace
}  // namespace nnlap
