#pragma once

#include "host/attribution/attribute.h"

namespace nnlap {

// One segment's operators, each after those that feed it, and the row that does each one's work.
using HostRows = std::vector<std::pair<const Operator*, std::optional<std::size_t>>>;

// Sets `after` in each row that stands for an operator. The rows then form a graph with no cycle.
// `host_rows` is by segment.
void add_feeders(std::span<const ProfiledModel> segments, const Wiring& wiring,
                 std::span<const HostRows> host_rows, std::span<OperatorTime> rows);

}  // namespace nnlap
