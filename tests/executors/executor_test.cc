#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <barrier>
#include <set>

#include "device/executor/buffers.h"
#include "made_up_engine.h"

namespace nnlap::made_up {
namespace {

using enum Executor;
using testing::ElementsAre;

std::size_t any_below(std::size_t limit) {
  return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, limit));
}

PlanBuilder any_plan() {
  PlanBuilder builder(kExecutors.at(any_below(kExecutors.size())));
  std::vector<Port> made;
  for (std::size_t left = 2 + any_below(14); left > 0; --left) {
    std::vector<Port> sources;
    for (std::size_t count = made.empty() ? 0 : any_below(4); count > 0; --count)
      sources.push_back(made[made.size() - 1 - any_below(std::min<std::size_t>(made.size(), 6))]);
    const std::size_t outputs = 1 + any_below(2);
    const std::size_t index =
        builder.add(sources, any_below(3), {left, any_below(5) != 0}, outputs);
    builder.plan.segments.back().alone = any_below(6) == 0;
    builder.plan.segments.back().weight = static_cast<double>(any_below(100));
    for (std::size_t output = 0; output < outputs; ++output) made.push_back({index, output});
  }
  std::ranges::copy_if(made, std::back_inserter(builder.plan.wiring.outputs), [&](Port port) {
    return std::ranges::count(builder.plan.wiring.links, port, &Link::from) == 0 ||
           any_below(8) == 0;
  });
  return builder;
}

std::map<Port, std::uint64_t> work_out(const PlanBuilder& builder, std::uint64_t input) {
  std::map<Port, std::uint64_t> values;
  for (std::size_t segment = 0; segment < builder.plan.segments.size(); ++segment) {
    std::uint64_t sum = builder.behaviours[segment].salt;
    const auto& links = builder.plan.wiring.links;
    if (std::ranges::none_of(links, [&](const Link& link) { return link.to.segment == segment; }))
      sum = mix(sum, input);
    for (const Link& link : links) {
      if (link.to.segment == segment) sum = mix(sum, values.at(link.from));
    }
    for (std::size_t i = 0; i < builder.plan.segments[segment].outputs.size(); ++i)
      values[{segment, i}] = mix(sum, i);
  }
  return values;
}

RC_GTEST_PROP(Executors, AnyPlanComputesItsGraph, ()) {
  const PlanBuilder builder = any_plan();
  const auto session = builder.start();
  session->time_segments(any_below(2) == 0);
  for (std::uint64_t input = 0; input < 20; ++input) {
    PlanBuilder::set(*session, input);
    session->run();
    session->segment_spans();
    const auto expected = work_out(builder, input);
    for (std::size_t i = 0; i < builder.plan.wiring.outputs.size(); ++i)
      RC_ASSERT(load_element<std::uint64_t>(session->output(i).bytes, 0) ==
                expected.at(builder.plan.wiring.outputs[i]));
  }
}

RC_GTEST_PROP(Executors, AnErrorEndsTheRunAndNamesItsSegment, ()) {
  PlanBuilder builder = any_plan();
  const std::size_t faulty = any_below(builder.behaviours.size());
  builder.behaviours[faulty].work = [] { throw engine_error("it broke"); };
  bool consumer_ran = false;
  builder.add({{faulty, 0}}, any_below(3), {.work = [&] { consumer_ran = true; }});
  std::string message;
  try {
    builder.start()->run();
  } catch (const Error& error) {
    message = error.message();
  }
  RC_ASSERT(message == fmt::format("segment {} on made-up:cpu: it broke", faulty));
  RC_ASSERT_FALSE(consumer_ran);
}

RC_GTEST_PROP(Executors, NothingRunsBesideASegmentThatIsAlone, ()) {
  PlanBuilder builder = any_plan();
  RC_PRE(builder.plan.executor != kPipeline);
  std::atomic<int> running = 0;
  std::atomic<bool> was_crowded = false;
  auto segment = builder.plan.segments.begin();
  for (Behaviour& behaviour : builder.behaviours) {
    behaviour.work = [&, alone = segment++->alone] {
      const int before = running++;
      std::this_thread::sleep_for(std::chrono::microseconds(50));
      if (--running + before > 0 && alone) was_crowded = true;
    };
  }
  builder.start()->run();
  RC_ASSERT_FALSE(was_crowded.load());
}

// Each waits for the other, so this ends only if they overlap.
TEST(Executors, BranchesOnTwoLanesRunAtOnceOnLastingThreadsAndTheirOwnCpus) {
  std::barrier meeting(2);
  std::set<std::thread::id> threads;
  CpuSet cpus;
  PlanBuilder builder(kParallel);
  builder.add({});
  builder.add({{0, 0}}, 0, {.work = [&] { meeting.arrive_and_wait(); }});
  builder.add({{0, 0}}, 1, {.work = [&] {
                meeting.arrive_and_wait();
                threads.insert(std::this_thread::get_id());
                cpus = allowed_cpus();
              }});
  builder.add({{1, 0}, {2, 0}});
  const CpuSet all = allowed_cpus();
  const auto session = builder.start();
  for (int run = 0; run < 50; ++run) session->run();
  EXPECT_EQ(threads.size(), 1);
  EXPECT_EQ(cpus, all.size() > 1 ? CpuSet{all[1]} : all);
  EXPECT_EQ(allowed_cpus(), all);
}

TEST(Executors, DataflowTakesTheReadySegmentOfHighestRank) {
  const auto order_under = [](Executor executor) {
    PlanBuilder builder(executor);
    builder.add({});
    builder.add({{0, 0}});
    builder.add({{0, 0}});
    builder.add({{2, 0}});
    builder.add({{1, 0}, {3, 0}});
    builder.plan.segments[3].weight = 5;
    return Roster(builder.plan, {}).order;
  };
  EXPECT_THAT(order_under(kLinear), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_THAT(order_under(kDataflow), ElementsAre(0, 2, 3, 1, 4));
}

PlanBuilder chain_of(std::size_t length, Executor executor) {
  PlanBuilder builder(executor);
  builder.add({});
  for (std::size_t i = 1; i < length; ++i) builder.add({{i - 1, 0}}, i % 2);
  return builder;
}

TEST(Executors, AChainNeedsTwoBuffersHoweverLongItIs) {
  for (const Executor executor : kExecutors) {
    const Plan plan = chain_of(30, executor).plan;
    const SharedBuffers buffers(plan, Roster(plan, {}));
    std::set<std::byte*> addresses;
    for (const auto& [port, memory] : buffers.memory()) addresses.insert(memory.data());
    EXPECT_EQ(addresses.size(), 2);
  }
}

RC_GTEST_PROP(Pipelines, EachInputGetsItsOwnOutputsWithManyInFlight, ()) {
  constexpr std::uint64_t kInputs = 30;
  PlanBuilder builder = any_plan();
  builder.plan.executor = kPipeline;
  const auto slots = builder.start_pipeline(1 + any_below(5));
  for (std::uint64_t input = 0; input < kInputs + slots.size(); ++input) {
    PipelineSlot& slot = *slots[input % slots.size()];
    if (input >= slots.size()) {
      slot.await();
      const auto expected = work_out(builder, input - slots.size());
      for (std::size_t i = 0; i < builder.plan.wiring.outputs.size(); ++i)
        RC_ASSERT(load_element<std::uint64_t>(slot.output(i).bytes, 0) ==
                  expected.at(builder.plan.wiring.outputs[i]));
    }
    PlanBuilder::set(slot, input);
    if (input < kInputs) slot.submit();
  }
}

// The first input's second segment waits for the second input's first, so this ends only if they
// overlap.
TEST(Pipelines, SuccessiveInputsAreInDifferentSegmentsAtOnce) {
  std::barrier meeting(2);
  const auto meeting_in_run = [&](int wanted) {
    return Behaviour{.work = [&meeting, wanted, run = 0]() mutable {
      if (run++ == wanted) meeting.arrive_and_wait();
    }};
  };
  PlanBuilder builder(kPipeline);
  builder.add({}, 0, meeting_in_run(1));
  builder.add({{0, 0}}, 1, meeting_in_run(0));
  const auto slots = builder.start_pipeline(2);
  for (const auto& slot : slots) slot->submit();
  for (const auto& slot : slots) slot->await();
  EXPECT_LT(slots[1]->segment_spans()[0].start, slots[0]->segment_spans()[1].end);
}

TEST(Pipelines, AnErrorSpoilsItsInputAndTheLaterOnesButNoEarlierOne) {
  PlanBuilder builder(kPipeline);
  builder.add({}, 0, {.work = [run = 0]() mutable {
                if (run++ == 1) throw engine_error("it broke");
              }});
  builder.add({{0, 0}}, 1);
  const auto slots = builder.start_pipeline(3);
  for (const auto& slot : slots) slot->submit();
  EXPECT_THROW(slots[2]->await(), Error);
  EXPECT_THROW(slots[1]->await(), Error);
  EXPECT_NO_THROW(slots[0]->await());
}

std::atomic<std::int64_t> allocations = 0;

TEST(Executors, ARunAllocatesNothing) {
  for (const Executor executor : {kLinear, kDataflow, kParallel}) {
    const std::int64_t at_start = allocations;
    const auto session = chain_of(10, executor).start();
    session->run();
    const std::int64_t before = allocations;
    for (int run = 0; run < 100; ++run) session->run();
    EXPECT_EQ(allocations, before);
    EXPECT_GT(before, at_start);
  }
}

}  // namespace
}  // namespace nnlap::made_up

// The sanitizer calls this after every allocation.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::visibility("default")]] void __sanitizer_malloc_hook(
    const volatile void* /*memory*/, std::size_t /*size*/) {
  ++nnlap::made_up::allocations;
}
