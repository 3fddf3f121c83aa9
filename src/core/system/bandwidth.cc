#include "core/system/bandwidth.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <thread>
#include <vector>

#include "core/base/clock.h"

namespace nnlap {
namespace {

// One word brings in its whole cache line, so the rate does not depend on vector instructions.
constexpr std::size_t kWordsInLine = 8;
constexpr int kTries = 3;

// A core may keep more lines on their way if it reads at several places, as a matrix kernel does.
std::uint64_t read_lines(std::span<const std::uint64_t> words, std::size_t places) {
  const std::size_t apart = words.size() / places;
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < apart; i += kWordsInLine) {
    for (std::size_t place = 0; place < places; ++place) sum += words[(place * apart) + i];
  }
  return sum;
}

Nanoseconds time_reading(std::span<const std::uint64_t> words, int threads, std::size_t places) {
  const std::size_t each = words.size() / threads;
  std::atomic<std::uint64_t> sum = 0;  // So that the reads are not optimised away.
  return time_of([&] {
    std::vector<std::thread> readers;
    for (int i = 0; i < threads; ++i) {
      readers.emplace_back([&, i] { sum += read_lines(words.subspan(i * each, each), places); });
    }
    for (std::thread& reader : readers) reader.join();
  });
}

}  // namespace

double measure_read_bandwidth(int threads, std::size_t bytes) {
  // Not zeros, which may all be one page.
  const std::vector<std::uint64_t> words(bytes / sizeof(std::uint64_t), 1);
  std::vector<Nanoseconds> times;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    for (const std::size_t places : {1, 3, 7})
      times.push_back(time_reading(words, threads, places));
  }
  return static_cast<double>(bytes) / to_seconds(static_cast<double>(std::ranges::min(times)));
}

}  // namespace nnlap
