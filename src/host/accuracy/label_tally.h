#pragma once

#include <set>

#include "host/accuracy/output_kinds.h"
#include "host/request/output_request.h"

namespace nnlap::accuracy {

struct Labelling {
  std::optional<ClassOutput> output;  // Absent only if the user's program judges by the labels.
  std::vector<std::int32_t> labels;   // By sample.
};

// `codings` and `shapes` are those of the standard's outputs for `sample`. Refuses labels that suit
// none.
Labelling read_labelling(const Setup& standard, const AccuracyRequest& request,
                         std::span<const verify::Coding> codings, std::span<const Shape> shapes,
                         const Tensors& sample, Notices& notices);

// Whether one model names each sample's class. Of equal scores the earlier ranks higher, as for
// NumPy's argmax, and an output that holds a NaN is wrong.
class LabelTally {
 public:
  explicit LabelTally(ClassOutput output) : output_(output) {}

  void add(const Answer& answer, std::int32_t label);

  // 1 or 0 for each sample: whether its label is among the `few` highest classes.
  std::vector<double> hits(std::int64_t few) const;

  // Whether enough samples have failed to show that it beats a guess.
  bool is_at_chance() const;

  bool has_top5() const { return output_.classes > kTopFew; }

  static constexpr std::int64_t kTopFew = 5;

 private:
  struct LoneScore {
    float score;
    std::int32_t label;
  };

  ClassOutput output_;
  std::vector<std::int32_t> ranks_;
  std::set<std::int32_t> seen_labels_;  // They stand for the classes, where those are unknown.
  // Whether these are probabilities or logits shows only once all are known.
  std::vector<LoneScore> lone_scores_;
};

}  // namespace nnlap::accuracy
