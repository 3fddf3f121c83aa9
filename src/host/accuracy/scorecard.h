#pragma once

#include "core/stats/shares.h"
#include "host/accuracy/likeness.h"
#include "host/accuracy/score_command.h"
#include "host/request/output_request.h"

namespace nnlap::accuracy {

// Scores that need no original: by labels, or by the user's program.
struct TaskScores {
  AccuracyMetric metric = AccuracyMetric::kTop1;
  std::optional<std::size_t> port;  // The output that they judge; all, if absent.
  std::string output;
  Scores ours;
  std::optional<Scores> theirs;
  std::vector<double> top5;
  bool is_at_chance = false;  // The original is, so there is no accuracy to lose.
};

// Gathers one candidate's scores, sample by sample, and holds them to the budget.
class Scorecard {
 public:
  // `groups` is empty without an original. The original loses nothing against itself, so if it is
  // the candidate, that needs no interval. `request` must outlive this object.
  Scorecard(std::span<const OutputGroup> groups, const OutputRequest& request, bool is_original);

  // An entry for each group.
  void add(std::span<const Likeness> likenesses);

  // Whether no further samples are likely to bring the candidate within the budget.
  bool has_clearly_missed(const std::optional<TaskScores>& task) const;

  // Leaves what it does not know of the samples and the original empty.
  Accuracy sum_up(const std::optional<TaskScores>& task) const;

 private:
  struct Column {
    OutputGroup group;
    AccuracyMetric metric;
    std::vector<double> losses;  // By `metric`.
    std::vector<double> cosine_losses;
    double worst_error = 0;
    double signal = 0;
    double noise = 0;
    Flaw flaw = Flaw::kNone;
    std::int64_t flawed = 0;
    std::vector<bool> is_blank;
  };

  // A limit, and the loss that is held to it. A loss with no `mean` is exact.
  struct Claim {
    BudgetVerdict verdict;
    std::optional<MeanOfShares> mean;
    std::string_view why_void;  // If the samples could not have shown a loss.
    double dilution = 1;        // All the samples, over those that `mean` counts.
  };

  Share share_of(const MeanOfShares& loss) const;
  Claim drop_of(const TaskScores& task) const;
  void add_claims(const Column& column, const std::optional<TaskScores>& task,
                  std::vector<Claim>& claims) const;
  std::vector<Claim> claims(const std::optional<TaskScores>& task) const;
  BudgetVerdict verdict_on(const Claim& claim) const;
  OutputAccuracy sum_up(const Column& column) const;

  const OutputRequest* request_;
  bool is_original_;
  std::vector<Column> columns_;
};

}  // namespace nnlap::accuracy
