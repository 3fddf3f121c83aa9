#include "host/result/accuracy_json.h"
#include "host/result/reading.h"

namespace nnlap::reading {
namespace {

double share_in(const Json& value) {
  const double share = number_of(value);
  if (share > 1) throw usage_error("{} is not a share from 0 to 1", value.dump());
  return share;
}

Share read_share(const Json& json) {
  const auto read_ends = [](const Json& ends) {
    const std::vector<double> numbers = list_of(signed_number_of)(ends);
    if (numbers.size() != 2 || numbers[0] > numbers[1]) throw usage_error("it is not an interval");
    return Interval{numbers[0], numbers[1]};
  };
  return {field(json, "value", signed_number_of), optional_field(json, "ci95", read_ends)};
}

OutputAccuracy read_output_accuracy(const Json& json) {
  OutputAccuracy output{.name = text_in(json, "name"), .estimate = read_share(json)};
  fill_name(json, "metric", output.metric, AccuracyMetric::kDetections);
  fill(json, "worst", output.worst);
  fill(json, "cosine", output.cosine);
  fill(json, "snr_db", output.decibels);
  return output;
}

BudgetVerdict read_budget(const Json& json) {
  BudgetVerdict budget{.loss = field(json, "loss", read_share)};
  fill_name(json, "status", budget.status, BudgetStatus::kMissed);
  fill(json, "limit", budget.limit);
  fill(json, "output", budget.output);
  fill(json, "allowed", budget.allowed);
  fill(json, "samples_needed", budget.samples_needed);
  return budget;
}

}  // namespace

std::optional<Accuracy> read_accuracy(const Json& json) {
  const auto metric = named(text_in(json, "metric"), AccuracyMetric::kDetections);
  if (!metric) return std::nullopt;
  Accuracy accuracy{.metric = *metric,
                    .output = text_in(json, "output"),
                    .estimate = {field(json, "value", share_in), read_share(json).interval},
                    .n = static_cast<std::int64_t>(field(json, "n", count_in)),
                    .top5 = detail(json, "top5", read_share),
                    .drop = detail(json, "drop", read_share),
                    .outputs = details(json, "outputs", read_output_accuracy),
                    .budget = optional_field(json, "budget", read_budget),
                    .samples_hash = text_in(json, "samples_hash")};
  accuracy.available = accuracy.n;
  fill(json, "available", accuracy.available);
  fill(json, "original", accuracy.original);
  fill(json, "of_original", accuracy.of_original);
  if (const auto scores = optional_field(json, "by_sample", list_of(share_in)))
    accuracy.by_sample.assign(scores->begin(), scores->end());
  return accuracy;
}

}  // namespace nnlap::reading
