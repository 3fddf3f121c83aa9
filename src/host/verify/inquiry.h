#pragma once

#include <map>

#include "host/verify/examiner.h"

namespace nnlap::verify {

// Gathers evidence on each of a candidate's outputs, until it can tell right from wrong or there is
// none left to get. Call examine_given for each batch of the user's samples, if there are any, then
// examine_further, then conclude.
class Inquiry {
 public:
  Inquiry(Implementation& candidate, Implementation& reference, std::optional<double> tolerance);

  // `numbers` are places among both sides' samples. A sample that the reference cannot run is left
  // unjudged, and the check can then differ, but not pass.
  void examine_given(std::span<const std::size_t> numbers);

  // Tries probes, and then inner tensors, on the outputs that are still in doubt.
  void examine_further();

  // A difference adds a warning.
  Check conclude(Notices& notices) const;

  // Nothing unless an output differs.
  std::optional<Divergence> locate() const;

 private:
  using Judgements = std::vector<Judgement>;

  bool is_settled() const;
  std::size_t affordable_probes() const;
  std::vector<Tensors> make_probes(Reach reach, std::size_t count) const;
  std::optional<Judgements> try_judging(const Batch& batch);
  void reconsider(Batch& batch, Judgements& judgements);
  bool examine_together(std::span<const std::size_t> numbers);
  void leave_unjudged(std::size_t number, const std::string& cause);
  void examine_generated();
  bool always_counts(Reach reach) const;
  void examine_probes(Reach reach);
  Judgements judge_probes(Batch& batch);
  void examine_witnesses();
  void record(const Batch& batch, const Judgements& judgements);

  Examiner examiner_;
  std::optional<double> tolerance_;
  Nanoseconds start_ = now();
  Judgements outputs_;
  std::size_t samples_ = 0;
  std::size_t probes_ = 0;
  std::map<std::size_t, std::string> unjudged_;  // Why, by the sample's number.

  Batch usual_;                     // Of the first probes.
  std::optional<Batch> differing_;  // The first, with its worst sample in front.
  std::string obstacle_;            // The last error that kept a batch from being judged.
};

}  // namespace nnlap::verify
