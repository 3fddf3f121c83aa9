#include "host/accuracy/likeness.h"

#include <array>
#include <cmath>
#include <numeric>

#include "host/accuracy/detections.h"
#include "host/result/accuracy_figures.h"
#include "host/verify/comparable.h"
#include "host/verify/survey.h"

namespace nnlap::accuracy {
namespace {

// Of two vectors and of their difference, which together give the cosine.
struct Squares {
  double ours = 0;
  double theirs = 0;
  double error = 0;

  void add(double our, double their) {
    ours += our * our;
    theirs += their * their;
    error += (our - their) * (our - their);
  }
  void add(const Squares& more) {
    ours += more.ours;
    theirs += more.theirs;
    error += more.error;
  }
  double cosine() const {
    if (error == 0) return 1;
    const double lengths = std::sqrt(ours) * std::sqrt(theirs);
    const double cosine = (ours + theirs - error) / (2 * lengths);
    return std::isfinite(cosine) ? std::clamp(cosine, 0.0, 1.0) : 0;
  }
  double relative_error() const {
    if (error == 0) return 0;
    const double relative = std::sqrt(error / theirs);
    return std::isfinite(relative) ? relative : 1;
  }
};

// Each lane has sums of its own, so that the compiler may use vectors without reordering a sum.
Squares squares_of(std::span<const double> ours, std::span<const double> theirs) {
  constexpr std::size_t kLanes = 4;
  std::array<std::array<double, kLanes>, 3> lanes{};
  std::size_t i = 0;
  for (; i + kLanes <= ours.size(); i += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const double our = ours[i + lane];
      const double their = theirs[i + lane];
      lanes[0][lane] += our * our;
      lanes[1][lane] += their * their;
      lanes[2][lane] += (our - their) * (our - their);
    }
  }
  Squares all;
  for (; i < ours.size(); ++i) all.add(ours[i], theirs[i]);
  for (std::size_t lane = 0; lane < kLanes; ++lane)
    all.add({lanes[0][lane], lanes[1][lane], lanes[2][lane]});
  return all;
}

// Zeroes what both sides mask or leave undefined. False if only one has a NaN or an infinity.
bool clear_outliers(std::span<double> ours, std::span<double> theirs) {
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const bool masked = verify::are_both_masked(ours[i], theirs[i]);
    if (!masked && std::isfinite(ours[i]) && std::isfinite(theirs[i])) continue;
    if (!masked && ours[i] != theirs[i] && !(std::isnan(ours[i]) && std::isnan(theirs[i])))
      return false;
    ours[i] = theirs[i] = 0;
  }
  return true;
}

// One output of both sides, as rows of which some may be padding.
class OutputPair {
 public:
  OutputPair(const Answer& ours, const Answer& theirs, std::size_t port,
             std::vector<verify::TokenRows> masks)
      : ours_(&ours),
        theirs_(&theirs),
        port_(port),
        rows_(masks.empty() ? verify::TokenRows{theirs.tensors[port]->count(), {true}}
                            : std::move(masks.front())) {}

  const verify::TokenRows& rows() const { return rows_; }

  // Calls `body(row, column, ours, theirs)` over stretches of the rows that are not padding.
  template <typename Body>
  void for_each_stretch(const Body& body) const {
    std::vector<double> ours;
    std::vector<double> theirs;
    for (std::int64_t row = 0; row < std::ssize(rows_.is_token); ++row) {
      if (!rows_.is_token[row]) continue;
      verify::for_each_stretch(rows_.width, [&](std::int64_t column, std::int64_t count) {
        const std::int64_t first = (row * rows_.width) + column;
        ours.resize(count);
        theirs.resize(count);
        ours_->codings[port_].read(ours_->tensors[port_].view(), first, ours);
        theirs_->codings[port_].read(theirs_->tensors[port_].view(), first, theirs);
        body(row, column, std::span(ours), std::span(theirs));
      });
    }
  }

 private:
  const Answer* ours_;
  const Answer* theirs_;
  std::size_t port_;
  verify::TokenRows rows_;
};

// The tokens of each of `pools` sequences are summed before the cosine is taken, if there are any.
Likeness likeness_of_reals(const OutputPair& pair, std::int64_t pools) {
  // A stretch with a masked value has at least this for its sum of squares.
  constexpr double kLeastMaskedSquare = 4e9;
  const std::int64_t width = pair.rows().width;
  const std::int64_t rows = std::ssize(pair.rows().is_token);
  std::vector<double> our_pools(pools * width);
  std::vector<double> their_pools(pools * width);
  Squares all;
  bool has_lone_nan = false;
  pair.for_each_stretch(
      [&](std::int64_t row, std::int64_t column, std::span<double> ours, std::span<double> theirs) {
        Squares squares = squares_of(ours, theirs);
        if (!std::isfinite(squares.error) || squares.theirs > kLeastMaskedSquare) {
          has_lone_nan |= !clear_outliers(ours, theirs);
          squares = squares_of(ours, theirs);
        }
        all.add(squares);
        const std::int64_t first = (row * pools / rows * width) + column;
        for (std::int64_t i = 0; pools != 0 && i < std::ssize(ours); ++i) {
          our_pools[first + i] += ours[i];
          their_pools[first + i] += theirs[i];
        }
      });
  if (has_lone_nan) return {.flaw = Flaw::kLoneNan};
  double cosine = pools == 0 ? all.cosine() : 0;
  for (std::int64_t pool = 0; pool < pools; ++pool) {
    cosine += squares_of(std::span(our_pools).subspan(pool * width, width),
                         std::span(their_pools).subspan(pool * width, width))
                  .cosine() /
              static_cast<double>(pools);
  }
  return {.cosine = std::min(cosine, 1.0),
          .error = all.relative_error(),
          .signal = all.theirs,
          .noise = all.error,
          .is_blank = all.theirs == 0 && all.error == 0};
}

Likeness likeness_of_share(std::int64_t equal, std::int64_t count) {
  const double share = count == 0 ? 1 : static_cast<double>(equal) / static_cast<double>(count);
  return {.agreement = share, .error = 1 - share, .is_blank = count == 0};
}

Likeness likeness_of_integers(const OutputPair& pair) {
  std::int64_t equal = 0;
  std::int64_t count = 0;
  pair.for_each_stretch(
      [&](std::int64_t, std::int64_t, std::span<double> ours, std::span<double> theirs) {
        count += std::ssize(ours);
        for (std::size_t i = 0; i < ours.size(); ++i) equal += ours[i] == theirs[i] ? 1 : 0;
      });
  return likeness_of_share(equal, count);
}

// A lone score, or each from a sigmoid, is a probability, of class 1.
double agreement_of_classes(std::span<const double> ours, std::span<const double> theirs,
                            const Shape& shape, const verify::Coding& coding) {
  constexpr double kEvenOdds = 0.5;
  if (ours.empty()) return 1;
  std::size_t classes = shape.size() == 2 && shape.back() > 1 ? shape.back() : ours.size();
  if (coding.squashing == verify::Squashing::kSigmoid) classes = 1;
  const auto top = [&](std::span<const double> scores, std::size_t first) -> std::ptrdiff_t {
    if (classes == 1) return scores[first] > kEvenOdds ? 1 : 0;
    const auto row = scores.subspan(first, classes);
    return std::ranges::max_element(row) - row.begin();
  };
  double agreeing = 0;
  for (std::size_t first = 0; first < ours.size(); first += classes)
    agreeing += top(ours, first) == top(theirs, first) ? 1 : 0;
  return agreeing * static_cast<double>(classes) / static_cast<double>(ours.size());
}

Likeness likeness_of_detections(const DetectionMatch& match) {
  if (match.has_wrong_shape) return {.flaw = Flaw::kWrongShape};
  if (match.has_lone_nan) return {.flaw = Flaw::kLoneNan};
  return likeness_of_share(match.matched, match.confident);
}

}  // namespace

double Likeness::score(AccuracyMetric metric) const {
  if (metric == AccuracyMetric::kSignalToNoise) return std::max(0.0, 1 - error);
  return is_cosine(metric) ? cosine : agreement;
}

Likeness likeness_of(const OutputGroup& group, const Answer& ours, const Answer& theirs,
                     const Interface& interface, const Tensors& sample) {
  for (const std::size_t port : group.ports) {
    const ElementType type = ours.tensors[port]->type;
    const ElementType wanted = theirs.tensors[port]->type;
    if (type != wanted && (size_of(type) == 0 || size_of(wanted) == 0))
      return {.flaw = Flaw::kWrongShape};
  }
  if (group.kind == OutputKind::kDetections)
    return likeness_of_detections(match_detections(ours, theirs, group.ports));

  const std::size_t port = group.ports.front();
  const TensorView& actual = ours.tensors[port].view();
  const TensorView& original = theirs.tensors[port].view();
  if (!verify::have_one_shape(actual, original)) return {.flaw = Flaw::kWrongShape};
  if (original.type == ElementType::kString)
    return likeness_of_share(original.count() - count_unequal(actual, original), original.count());

  auto masks = verify::find_tokens(interface, sample, theirs.codings[port].spec, original.shape);
  const bool is_pooled = group.kind == OutputKind::kTokenStates && !masks.empty();
  const OutputPair pair(ours, theirs, port, std::move(masks));
  if (group.kind == OutputKind::kIntegers) return likeness_of_integers(pair);
  Likeness likeness = likeness_of_reals(pair, is_pooled ? original.shape.front() : 0);
  if (group.kind == OutputKind::kClassScores && likeness.flaw == Flaw::kNone) {
    likeness.agreement = agreement_of_classes(ours.reals_at(port), theirs.reals_at(port),
                                              original.shape, theirs.codings[port]);
  }
  return likeness;
}

}  // namespace nnlap::accuracy
