#pragma once

#include <cstdint>
#include <initializer_list>

namespace nnlap {

// SplitMix64. The standard library's generators take several times as long, which shows in the
// start-up of a model that takes images, and its distributions differ from one library to another.
class Random {
 public:
  explicit Random(std::initializer_list<std::uint64_t> seeds) {
    for (const std::uint64_t seed : seeds) state_ = (*this)() ^ seed;
  }

  std::uint64_t operator()() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  // From 0 up to, but without, 1.
  double unit() {
    return static_cast<double>(static_cast<std::int64_t>((*this)() >> 11U)) * 0x1p-53;
  }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace nnlap
