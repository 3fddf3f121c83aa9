#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/history/circumstances.h"
#include "host/history/nights.h"
#include "host/history/steps.h"

// How each cell fared over many nights. docs/history.md gives the rules.
//
// sort_into_nights (nights.h) gives the nights. follow_cells, a pure function, then matches each
// night's cells to the earlier ones as a diff does, finds the steps in their figures (steps.h), and
// lists what else befell them. Nights are counted from 0. The History points into the nights.
namespace nnlap {

// Only the figures of the first two count towards a level.
enum class NightState : std::uint8_t { kSound, kDisturbed, kWrong, kFailed, kMissing };

// One figure of a cell, night by night.
struct TrendLine {
  const Metric* metric = nullptr;
  std::vector<std::optional<Figure>> figures;
  std::vector<SeriesLevel>
      levels;  // By night. None for accuracy and perplexity, which have no noise.
};

struct TrendEvent {
  enum class Kind : std::uint8_t {
    kStep,
    kFailed,  // These three last from `night` to `last`.
    kWrong,
    kMissing,
    kOutputs,
    kAccuracy
  };

  Kind kind = Kind::kStep;
  std::size_t night = 0;
  std::size_t last = 0;
  std::string reason;  // The error, how outputs changed, or the disturbance that explains a step.
  std::vector<Change> changes;  // What else changed then.

  // Of a step, and but for `step` of a fall in accuracy.
  const Metric* metric = nullptr;
  double before = 0;
  double after = 0;
  SeriesStep step;  // By night.

  bool is_for_the_worse() const;
};

// Where a cell stands after the last night, from the worst.
enum class Outlook : std::uint8_t {
  kFailing,
  kWrong,
  kWorse,    // A figure's level is past the threshold from the best that it has had.
  kInDoubt,  // The same, but only by the last night, or by what a disturbance explains.
  kAbsent,
  kBetter,
  kNoisy,      // Its nights scatter so widely that a change of speed could hide among them.
  kRecovered,  // A figure stepped, and is back at its first level.
  kSteady
};

struct TrendPosition {
  Outlook outlook = Outlook::kSteady;
  // For kWorse, kInDoubt and kBetter: the figure that decides, and the level that it is set
  // against.
  const Metric* metric = nullptr;
  double was = 0;
  double now = 0;
  std::size_t since = 0;  // The first night after that level, or of the fault.
};

struct Trend {
  CellName cell;  // As it was last timed.
  std::vector<NightState> states;
  std::vector<TrendLine> series;   // Speed comes first.
  std::vector<TrendEvent> events;  // The oldest first.
  TrendPosition position;
};

struct History {
  std::span<const Night> nights;
  double threshold = 0;
  std::vector<Trend> trends;  // The worst first.
};

History follow_cells(std::span<const Night> nights, double threshold);

}  // namespace nnlap
