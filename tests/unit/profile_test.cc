#include "host/result/profile.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "core/base/unicode.h"
#include "host/report/text/names.h"
#include "host/report/text/profile_figures.h"
#include "host/report/text/width.h"

namespace nnlap {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Names = std::vector<std::string>;

// The first row takes 1 ns, the second 2 ns, and so on.
Profile profile_of(const Names& names) {
  Profile profile;
  for (const std::string& name : names) {
    const std::size_t index = profile.operators.size();
    profile.operators.push_back(
        {.name = name, .place = {{.index = index}}, .time = static_cast<double>(index + 1)});
  }
  return profile;
}

Names outline(const Profile& profile) {
  Names lines;
  for (const ModuleTime& module : profile.by_module())
    lines.push_back(
        fmt::format("{} {} {} {}", module.depth, module.name, module.count, module.time));
  return lines;
}

TEST(Modules, LoseTheSharedPrefixAndFoldOnlyChildren) {
  EXPECT_THAT(
      outline(profile_of({"/net/stem/conv/Conv", "/net/body/layer.0/MatMul",
                          "/net/body/layer.1/MatMul", "/net/body/Add", "Identity"})),
      ElementsAre("0 body 3 9", "1 body/layer.1 1 3", "1 body/layer.0 1 2", "0 stem/conv 1 1"));
}

TEST(Modules, ComeFromTheFirstOfFusedNamesAndFromDots) {
  EXPECT_THAT(outline(profile_of({"m/a/Relu;m/b/Conv2D", "m/b/conv;m/b/BiasAdd"})),
              ElementsAre("0 b 1 2", "0 a 1 1"));
  EXPECT_THAT(outline(profile_of({"net.layer.0.fc", "net.layer.0.act", "net.layer.1.fc"})),
              ElementsAre("0 layer.0 2 3", "0 layer.1 1 3"));
}

TEST(Modules, AreNotMadeOfNamesWithoutScopes) {
  EXPECT_THAT(outline(profile_of({"Conv_0", "input.13", "x.1", "", "/", "/head/Gemm"})), IsEmpty());
}

TEST(Modules, AreJoinedButNotMadeByAnEnginesOwnKernels) {
  Profile profile = profile_of({"/a/Conv", "/b/Conv", "/a/Conv_to_/b/Conv", "aten::add.out #1"});
  profile.operators[2].place = profile.operators[3].place = std::nullopt;
  EXPECT_THAT(outline(profile), ElementsAre("0 a 2 4", "0 b 1 2"));
}

TEST(ShortNames, KeepWhatDiffersWhereverItStands) {
  const Names names{"/encoder/layer.0/attention/self/query/MatMul",
                    "/encoder/layer.1/attention/self/query/MatMul", "short"};
  EXPECT_THAT(shorten_names(names, 24),
              ElementsAre("…layer.0/…query/MatMul", "…layer.1/…query/MatMul", "short"));
}

TEST(ShortNames, ShowADifferenceWithinALongWord) {
  const std::string filler(40, 'x');
  EXPECT_THAT(shorten_names(Names{filler + "A" + filler, filler + "B" + filler}, 8),
              ElementsAre("…xxxAxx…", "…xxxBxx…"));
}

TEST(ShortNames, StayDistinctWholeAndWithinTheirRoom) {
  Names names{"…層層層"};
  for (unsigned bits = 0; bits < 1024; ++bits) {
    for (const char* separator : {"", "/", "_"}) {
      std::string& name = names.emplace_back();
      for (unsigned bit = 0; bit < 10; ++bit)
        name += fmt::format("{}{}", (bits >> bit & 1U) != 0 ? "層層層" : "éab", separator);
    }
  }
  names.push_back(names.back());
  for (const std::size_t most : {7, 16, 40}) {
    const Names labels = shorten_names(names, most);
    EXPECT_EQ(std::set(labels.begin(), labels.end()).size(), names.size() - 1);
    EXPECT_EQ(labels.back(), labels[labels.size() - 2]);
    EXPECT_EQ(labels.front(), names.front());
    for (const std::string& label : labels) {
      ASSERT_LE(display_width(label), most) << label;
      ASSERT_EQ(to_utf8(to_utf32(label)), label);
    }
  }
}

TEST(ProfileFigures, HaveNoMoreDigitsThanTheClock) {
  const ProfileFigures coarse({.run_time = 80'000, .resolution = 1000});
  Names times;
  for (const double time : {0.0, 400.0, 3'400.0, -12'600.0, 99'700.0, 1'234'567.0})
    times.push_back(coarse.time(time));
  EXPECT_THAT(times, ElementsAre("<1 µs", "<1 µs", "3 µs", "-13 µs", "100 µs", "1.23 ms"));
  EXPECT_EQ(coarse.share(3'400), "4%");
  EXPECT_EQ(coarse.rate({.time = 7'000, .multiply_accumulates = 432'100}), "100 GFLOP/s");
  EXPECT_EQ(coarse.rate({.time = 70'000, .bytes = 432'100}), "6.2 GB/s");

  const ProfileFigures fine({.run_time = 80'000, .resolution = 1});
  EXPECT_EQ(fine.time(3'404), "3.40 µs");
  EXPECT_EQ(fine.time(7.3), "7 ns");
  EXPECT_EQ(fine.share(3'440), "4.3%");
  EXPECT_EQ(ProfileFigures({.resolution = 100}).time(3'440), "3.4 µs");
}

}  // namespace
}  // namespace nnlap
