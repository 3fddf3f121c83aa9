#include <gtest/gtest.h>

#include "core/trace/buffer.h"
#include "host/attribution/attribute.h"

namespace nnlap {
namespace {

TEST(TraceBuffer, CountsWhatItCannotHold) {
  TraceBuffer buffer(3);
  for (int i = 0; i < 5; ++i) buffer.record({Mark::kRun, 0, i, 1});
  const TraceChunk chunk = buffer.take();
  ASSERT_EQ(chunk.events.size(), 3);
  EXPECT_EQ(chunk.events.back().time, 2);
  EXPECT_EQ(chunk.dropped, 2);
  EXPECT_TRUE(buffer.take().events.empty());
}

TEST(Attribution, KeepsTheEnginesTimesAndPassesOverAPreemptedRun) {
  Model model{.values = {{}, {}}};
  model.subgraphs.push_back(
      {.operators = {{.type = "Tanh", .name = "curve", .inputs = {0}, .outputs = {1}}}});
  const Signature signature;
  KernelProfile kernels{.kernels = {{"curve", "Tanh"}, {"mystery", "Other"}}};
  kernels.runs.assign(7, {0, 100, {{0, 0, 30}, {1, 30, 50}}});
  kernels.runs.push_back({0, 9000, {{0, 0, 8930}, {1, 8930, 50}}});

  const Profile profile =
      attribute(kernels, std::vector<ProfiledModel>{{&model, &signature}}).profile;
  ASSERT_EQ(profile.operators.size(), 2);
  EXPECT_EQ(profile.operators[0].mapping, Mapping::kExact);
  EXPECT_EQ(profile.operators[0].time, 30);
  EXPECT_EQ(profile.operators[1].mapping, Mapping::kUnmapped);
  EXPECT_EQ(profile.unaccounted(), 20);
}

}  // namespace
}  // namespace nnlap
