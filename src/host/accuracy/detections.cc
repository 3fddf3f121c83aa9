#include "host/accuracy/detections.h"

#include <array>
#include <cmath>

namespace nnlap::accuracy {
namespace {

// A detection that is just confident on one side may be a little less so on the other.
constexpr double kConfident = 0.3;
constexpr double kLeastConfidenceOfPartner = 0.2;
constexpr double kLeastOverlap = 0.5;
constexpr double kMostErrorInRest = 0.25;  // Relative, in such columns as a mask or keypoints.

constexpr std::size_t kBoxColumns = 4;
constexpr std::size_t kMostColumnsBeforeBox = 3;  // The image, the class and the confidence.
constexpr std::size_t kMostMatchedRows = 2000;    // Matching takes time in the square of this.

using Row = std::vector<double>;

std::int64_t rows_of(const Shape& boxes) {
  return element_count(boxes.size() < 2 ? std::span(boxes)
                                        : std::span(boxes).first(boxes.size() - 1));
}

bool is_count(const TensorView& tensor, std::int64_t rows) {
  return tensor.count() == 1 && rows != 1;
}

// Nothing if the tensors do not make one table.
std::optional<std::vector<Row>> table_of(const Answer& answer, std::span<const std::size_t> ports) {
  const std::int64_t rows = rows_of(answer.tensors[ports.front()]->shape);
  std::vector<Row> table(rows);
  std::size_t written = table.size();
  for (const std::size_t port : ports) {
    const std::vector<double> values = answer.reals_at(port);
    if (is_count(answer.tensors[port].view(), rows)) {
      if (values[0] >= 0 && values[0] < static_cast<double>(rows))
        written = static_cast<std::size_t>(values[0]);
      continue;
    }
    if (rows == 0 ? !values.empty() : values.size() % rows != 0) return std::nullopt;
    for (std::size_t i = 0; i < values.size(); ++i)
      table[i * rows / values.size()].push_back(values[i]);
  }
  table.resize(written);
  // OpenVINO ends its list with a row whose image is -1, and does not write those after it.
  constexpr std::size_t kColumnsOfDetectionOutput = 7;
  table.erase(std::ranges::find_if(table,
                                   [](const Row& row) {
                                     return row.size() == kColumnsOfDetectionOutput && row[0] == -1;
                                   }),
              table.end());
  std::erase_if(table,
                [](const Row& row) { return std::ranges::count(row, 0) == std::ssize(row); });
  return table;
}

// With one detection, its count cannot be told from a column, and so it may be on one side only.
bool even_out(std::vector<Row>& ours, std::vector<Row>& theirs) {
  if (ours.empty() || theirs.empty() || ours[0].size() == theirs[0].size()) return true;
  std::vector<Row>& wider = ours[0].size() > theirs[0].size() ? ours : theirs;
  if (wider.size() == 1 && wider[0].back() == 1) wider[0].pop_back();
  return ours[0].size() == theirs[0].size();
}

struct Columns {
  std::optional<std::size_t> box;  // The first of four.
  bool has_corners = true;         // Or else a centre and a size.
  std::optional<std::size_t> confidence;
  std::vector<std::size_t> keys;  // Whole numbers, such as the class.
  std::vector<std::size_t> rest;
};

Columns find_columns(std::span<const Row> rows, bool starts_with_box) {
  const std::size_t width = rows.front().size();
  const auto is_whole = [&](std::size_t at) {
    return std::ranges::all_of(rows,
                               [&](const Row& row) { return row[at] == std::trunc(row[at]); });
  };
  const auto is_share = [&](std::size_t at) {
    return std::ranges::all_of(rows, [&](const Row& row) { return row[at] >= 0 && row[at] <= 1; });
  };
  const auto has_corners = [&](std::size_t at) {
    return std::ranges::all_of(
        rows, [&](const Row& row) { return row[at + 2] >= row[at] && row[at + 3] >= row[at + 1]; });
  };
  const auto likeness_to_box = [&](std::size_t at) {
    int fractional = 0;
    for (std::size_t i = at; i < at + kBoxColumns; ++i) fractional += is_whole(i) ? 0 : 1;
    return (2 * fractional) + (has_corners(at) ? 1 : 0);
  };
  Columns columns;
  const std::size_t last = starts_with_box ? 0 : kMostColumnsBeforeBox;
  for (std::size_t at = 0; at <= last && at + kBoxColumns <= width; ++at) {
    if (!columns.box || likeness_to_box(at) > likeness_to_box(*columns.box)) columns.box = at;
  }
  if (columns.box) columns.has_corners = has_corners(*columns.box);
  for (std::size_t at = 0; at < width; ++at) {
    if (columns.box && at >= *columns.box && at < *columns.box + kBoxColumns) continue;
    if (is_whole(at)) {
      columns.keys.push_back(at);
    } else if (!columns.confidence && is_share(at)) {
      columns.confidence = at;
    } else {
      columns.rest.push_back(at);
    }
  }
  return columns;
}

double confidence_of(const Row& row, const Columns& columns) {
  return columns.confidence ? row[*columns.confidence] : 1;
}

// Intersection over union.
double overlap_of(const Row& a, const Row& b, const Columns& columns) {
  if (!columns.box) return 1;
  const auto side = [&](const Row& row, std::size_t axis) {
    const double first = row[*columns.box + axis];
    const double second = row[*columns.box + axis + 2];
    return columns.has_corners ? Interval{first, second}
                               : Interval{first - (second / 2), first + (second / 2)};
  };
  double shared = 1;
  double area_a = 1;
  double area_b = 1;
  for (const std::size_t axis : {0, 1}) {
    const Interval of_a = side(a, axis);
    const Interval of_b = side(b, axis);
    shared *= std::max(0.0, std::min(of_a.high, of_b.high) - std::max(of_a.low, of_b.low));
    area_a *= of_a.high - of_a.low;
    area_b *= of_b.high - of_b.low;
  }
  if (shared > 0) return shared / (area_a + area_b - shared);
  const auto box = [&](const Row& row) {
    return std::span(row).subspan(*columns.box, kBoxColumns);
  };
  return std::ranges::equal(box(a), box(b)) ? 1 : 0;
}

// 0 if the two cannot be one detection.
double fit_of(const Row& ours, const Row& theirs, const Columns& columns) {
  if (!std::ranges::all_of(columns.keys, [&](std::size_t at) { return ours[at] == theirs[at]; }))
    return 0;
  const double overlap = overlap_of(ours, theirs, columns);
  if (overlap < kLeastOverlap) return 0;
  double error = 0;
  double signal = 0;
  for (const std::size_t at : columns.rest) {
    error += (ours[at] - theirs[at]) * (ours[at] - theirs[at]);
    signal += theirs[at] * theirs[at];
  }
  return error <= kMostErrorInRest * kMostErrorInRest * signal ? overlap : 0;
}

bool drop_non_finite(std::vector<Row>& table) {
  return 0 != std::erase_if(table, [](const Row& row) {
           return !std::ranges::all_of(row, [](double value) { return std::isfinite(value); });
         });
}

void keep_likeliest(std::vector<Row>& table, const Columns& columns) {
  const auto confidence = [&](const Row& row) { return confidence_of(row, columns); };
  std::erase_if(table, [&](const Row& row) { return confidence(row) < kLeastConfidenceOfPartner; });
  std::ranges::stable_sort(table, std::greater(), confidence);
  if (table.size() > kMostMatchedRows) table.resize(kMostMatchedRows);
}

}  // namespace

std::vector<std::size_t> ports_of_detections(const Tensors& outputs,
                                             std::span<const std::size_t> ports) {
  if (ports.empty()) return {};
  const std::size_t boxes = std::ranges::max(ports, {}, [&](std::size_t port) {
    const Shape& shape = outputs[port]->shape;
    const bool is_table = shape.size() > 1 && shape.back() > 1;
    return std::tuple(is_table && shape.back() == kBoxColumns, is_table, shape.size());
  });
  const std::int64_t rows = rows_of(outputs[boxes]->shape);
  std::vector<std::size_t> listing{boxes};
  std::optional<std::size_t> counter;
  for (const std::size_t port : ports) {
    const TensorView& tensor = outputs[port].view();
    if (port == boxes) continue;
    if (is_count(tensor, rows) && !counter) {
      counter = port;
    } else if (std::ranges::count(tensor.shape, rows) != 0) {
      listing.push_back(port);
    }
  }
  if (counter) listing.push_back(*counter);
  return listing;
}

DetectionMatch match_detections(const Answer& ours, const Answer& theirs,
                                std::span<const std::size_t> ports) {
  auto found = table_of(ours, ports);
  auto wanted = table_of(theirs, ports);
  if (!found || !wanted || !even_out(*found, *wanted)) return {.has_wrong_shape = true};
  DetectionMatch match{.has_lone_nan = drop_non_finite(*found) != drop_non_finite(*wanted)};
  std::vector<Row> all = *wanted;
  all.insert(all.end(), found->begin(), found->end());
  if (all.empty()) return match;

  const Shape& boxes = theirs.tensors[ports.front()]->shape;
  const Columns columns = find_columns(all, !boxes.empty() && boxes.back() == kBoxColumns);
  keep_likeliest(*found, columns);
  keep_likeliest(*wanted, columns);
  const auto weight = [&](const Row& row) {
    return confidence_of(row, columns) >= kConfident ? 1 : 0;
  };
  for (const Row& row : *found) match.confident += weight(row);
  for (const Row& row : *wanted) {
    match.confident += weight(row);
    const auto fit = [&](const Row& other) { return fit_of(other, row, columns); };
    const auto partner = std::ranges::max_element(*found, {}, fit);
    if (partner == found->end() || fit(*partner) == 0) continue;
    match.matched += weight(row) + weight(*partner);
    found->erase(partner);
  }
  return match;
}

}  // namespace nnlap::accuracy
