#include "host/attribution/feeders.h"

#include <algorithm>

namespace nnlap {
namespace {

// An operator without a row passes on no more than this many rows, the latest. A long chain of such
// operators, each with a row at its side, would otherwise give quadratically many edges.
constexpr std::size_t kMostPassedOn = 64;

using RowSet = std::vector<std::size_t>;

void keep_each_once(RowSet& rows) {
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
}

class FeederSearch {
 public:
  FeederSearch(std::span<const ProfiledModel> segments, std::span<OperatorTime> rows)
      : segments_(segments), rows_(rows), ranks_(rows.size()) {
    for (const ProfiledModel& segment : segments)
      sources_.emplace_back(segment.model->values.size());
  }

  void follow(const Link& link) {
    const std::vector<ValueId>& outputs = entry_of(link.from.segment).outputs;
    const std::vector<ValueId>& inputs = entry_of(link.to.segment).inputs;
    // A format without a graph has no values.
    if (link.from.index >= outputs.size() || link.to.index >= inputs.size()) return;
    sources_[link.to.segment][inputs[link.to.index]] =
        sources_[link.from.segment][outputs[link.from.index]];
  }

  void follow(std::size_t segment, const Operator& op, std::optional<std::size_t> row) {
    RowSet feeders;
    for (const ValueId id : op.inputs) {
      if (id != kNoValue) std::ranges::copy(sources_[segment][id], std::back_inserter(feeders));
    }
    if (row) {
      std::optional<RowSet>& after = rows_[*row].after;
      std::ranges::copy(feeders, std::back_inserter(after ? *after : after.emplace()));
      ranks_[*row] = ++last_rank_;
      feeders = {*row};
    }
    keep_each_once(feeders);
    const auto passed_on = std::span(feeders).last(std::min(feeders.size(), kMostPassedOn));
    for (const ValueId id : op.outputs) {
      if (id != kNoValue) sources_[segment][id].assign(passed_on.begin(), passed_on.end());
    }
  }

  // A row's fused operators feed each other, and a wrong guess at a fusion could close a longer
  // cycle. So a feeder must have ended earlier in the model.
  void finish() {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      std::optional<RowSet>& after = rows_[row].after;
      if (!after) continue;
      std::erase_if(*after, [&](std::size_t feeder) { return ranks_[feeder] >= ranks_[row]; });
      keep_each_once(*after);
    }
  }

 private:
  const Subgraph& entry_of(std::size_t segment) const {
    return segments_[segment].model->subgraphs[segments_[segment].signature->subgraph];
  }

  std::span<const ProfiledModel> segments_;
  std::span<OperatorTime> rows_;
  std::vector<std::vector<RowSet>> sources_;  // By segment and value: the rows that it comes from.
  std::vector<std::size_t> ranks_;            // By row: when its last operator was reached.
  std::size_t last_rank_ = 0;
};

}  // namespace

void add_feeders(std::span<const ProfiledModel> segments, const Wiring& wiring,
                 std::span<const HostRows> host_rows, std::span<OperatorTime> rows) {
  std::vector<std::vector<Link>> links_into(segments.size());
  for (const Link& link : wiring.links) links_into[link.to.segment].push_back(link);
  FeederSearch search(segments, rows);
  for (const std::size_t segment : wiring.run_order(segments.size())) {
    for (const Link& link : links_into[segment]) search.follow(link);
    for (const auto& [op, row] : host_rows[segment]) search.follow(segment, *op, row);
  }
  search.finish();
}

}  // namespace nnlap
