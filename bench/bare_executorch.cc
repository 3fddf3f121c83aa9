// bench-bare-executorch PROGRAM METHOD WARMUP RUNS SIZE...
//
// Prints the median of a bare loop over Module::execute, in milliseconds, as an application would
// write it. The method takes one tensor of floats, and runs on one thread.

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include "device/engine/executorch/plugin/thread_pool.h"

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int count, char** words) {
  namespace et = executorch::extension;
  using Clock = std::chrono::steady_clock;
  const std::vector<std::string> arguments(words + 1, words + count);
  const std::string& method = arguments.at(1);
  const int warmup = std::stoi(arguments.at(2));
  const int runs = std::stoi(arguments.at(3));
  std::vector<int> sizes;
  for (std::size_t i = 4; i < arguments.size(); ++i) sizes.push_back(std::stoi(arguments[i]));

  et::threadpool::get_threadpool()->_unsafe_reset_threadpool(1);
  et::Module module(arguments[0]);
  const et::TensorPtr input = et::rand(sizes);
  std::vector<double> times;
  for (int i = -warmup; i < runs; ++i) {
    const Clock::time_point start = Clock::now();
    if (!module.execute(method, input).ok()) return 1;
    const std::chrono::duration<double, std::milli> time = Clock::now() - start;
    if (i >= 0) times.push_back(time.count());
  }
  std::ranges::sort(times);
  std::printf("%f\n", times.at(times.size() / 2));
}
