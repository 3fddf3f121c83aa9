#pragma once

#include <map>

#include "core/protocol/messages.h"
#include "core/stats/duel.h"
#include "host/result/planning.h"

namespace nnlap {

// What a block says of the time that an inference takes. With streams, that comes from the rate.
RoundTimes times_of(const protocol::Block& block, bool in_streams);

// How the candidates of a race did against each other, two by two.
class Duels {
 public:
  void add(std::int64_t replicate, std::size_t a, const RoundTimes& a_times, std::size_t b,
           const RoundTimes& b_times);

  // Two candidates that never shared a round are compared through a third that met both, such as
  // the yardstick of their groups. Nothing if there is no such third.
  std::optional<Comparison> compare(std::size_t a, std::size_t b, double risk) const;

  // The estimate of compare(): b's time over a's.
  std::optional<RatioEstimate> ratio(std::size_t a, std::size_t b, double risk) const;

 private:
  std::optional<Comparison> compare_directly(std::size_t a, std::size_t b, double risk) const;

  std::map<std::pair<std::size_t, std::size_t>, Duel> duels_;  // The lower index first.
  std::size_t candidates_ = 0;
};

}  // namespace nnlap
