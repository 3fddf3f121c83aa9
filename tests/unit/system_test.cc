#include <gmock/gmock.h>

#include <limits>

#include "core/base/text.h"
#include "core/system/sensors.h"

namespace nnlap {
namespace {

TEST(ParseReal, TakesWholeNumbersThatADoubleHolds) {
  EXPECT_EQ(parse_real("+1.5e3"), 1500);
  EXPECT_EQ(parse_real("0.000e5"), 0);
  EXPECT_EQ(parse_real("5e-324"), std::numeric_limits<double>::denorm_min());
  EXPECT_EQ(parse_real("-inf"), -std::numeric_limits<double>::infinity());
  for (const char* text : {"", " 1", "1 ", "1,5", "0x10", "1e", "+-1", "1e999", "-1e999", "1e-999"})
    EXPECT_EQ(parse_real(text), std::nullopt) << text;
}

TEST(Thermometers, TheHottestIsOfThoseThatMeasureATemperature) {
  const std::vector thermometers{
      judge_thermometer("lmh-dcvs-00", 75),   judge_thermometer("pm8150b-ibat-lvl0", 90),
      judge_thermometer("soc", 100),          judge_thermometer("modem", -12983),
      judge_thermometer("charger", 4200),     judge_thermometer("camera", std::nullopt),
      judge_thermometer("soc-thermal", 41.5), judge_thermometer("cpu-1-0-usr", 38)};
  EXPECT_EQ(hottest_of(thermometers), 41.5);
  EXPECT_EQ(hottest_of(std::span(thermometers).first(6)), std::nullopt);
}

}  // namespace
}  // namespace nnlap
