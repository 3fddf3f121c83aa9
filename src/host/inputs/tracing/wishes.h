#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "host/inputs/roles.h"
#include "host/inputs/tracing/sequences.h"

namespace nnlap::tracing {

// Which element of a mask leaves the data in.
struct Polarity {
  enum class Evidence : std::uint8_t {
    kNone,
    kErasure,  // It overwrites or zeroes data. Any other use may need the other element.
    kSlight,   // It selects data, which either element may be meant to do.
    kLength,   // It is counted to a length.
    kScores,   // It takes scores out of a softmax.
  };

  Polarity flipped() const { return {evidence, 1 - keeps}; }

  Evidence evidence = Evidence::kNone;
  double keeps = 1;
};

// What the operators that use an element need it to be: one value, a place in a table, or both.
struct Wish {
  using Kind = InputRole::Kind;
  static constexpr double kEndless = std::numeric_limits<double>::infinity();

  // Where the uses of an element wish for different values, the last of these wins.
  enum class Force : std::uint8_t {
    kNone,
    kFaint,     // The element is data, unless it steers the work.
    kHint,      // The element may just as well be data.
    kOpen,      // Any size will do, so the input's partner may suggest one.
    kLikely,    // The operator has a usual value.
    kSequence,  // A length, of a sequence whose extent is unknown.
    kExact,     // The shapes tell it.
    kStart,     // A slice's start, which is also a part of the slice's end.
  };

  enum class Table : std::uint8_t {
    kNone,
    kWeight,
    kShaped,  // Its size follows from the inputs' shapes, or is unknown.
  };

  static Wish length(double extent, double slack = 0);
  static Wish index(double rows, bool follows_shapes);

  void merge(const Wish& other);

  // The wish for x, if this one is for `factor * x + offset`.
  Wish undone(double factor, double offset) const;

  // This wish without the part that is about tables.
  Wish unbounded() const { return {kind, force, value, slack, axis, ends_prefix, polarity}; }

  // This wish for what a hash keeps within the table, and takes `count` ids to span it.
  Wish hashed(double count) const;

  // Whether it reaches tables through hashes alone, so that any id will do.
  bool is_hashed() const { return ids > 0 && table() == Table::kNone; }

  // The kind of table that it addresses with no hash between.
  Table table() const;

  Kind kind = Kind::kData;
  Force force = Force::kNone;
  double value = kUnknown;
  double slack = 0;          // How far rounding on the way may have moved `value`.
  std::int64_t axis = 0;     // If negative: the axis of a shape that an open size is for.
  bool ends_prefix = false;  // It is a length that counts from the start of its sequence.
  Polarity polarity;

  double low = -kEndless;
  double high = kEndless;
  double ids = 0;             // If positive: it is hashed, and so many ids span the table.
  Table lost = Table::kNone;  // It is a part of an index, but the bounds could not be followed.
  bool indexes = false;
  bool sorted = false;
  bool blind = false;        // It indexes a table of unknown size.
  bool shaped = false;       // It indexes a table whose size follows from the inputs' shapes.
  bool sizes_table = false;  // The largest of the elements sets a size.
  bool obscure = false;      // It may set the output's shape in an operator that has no rule.
};

inline Wish likely_size(double size) { return {Wish::Kind::kSize, Wish::Force::kLikely, size}; }
inline Wish hint(Wish::Kind kind, double value) { return {kind, Wish::Force::kHint, value}; }

// For each column of a value's last axis, or one for all of them. Empty if nothing is wished.
using Wishes = std::vector<Wish>;

Wish merged(const Wishes& wishes);

// All that the forward passes have found.
struct Survey {
  const Outline& outline;
  const Lineage& lineage;
  const Estimates& estimates;
  const Sequences& sequences;
};

// Where the ids themselves tell how many segments there are.
inline constexpr double kRowsInSegment = 4;

// Where a value can only be guessed, each attempt takes the next of the guesses, and the last
// attempt takes the safest.
inline constexpr std::size_t kAttempts = 8;

// Guesses that are unknown or not positive are left out.
double guess_for(std::size_t attempt, Numbers guesses);

// By input.
std::vector<Wishes> find_wishes(const Survey& survey, std::size_t attempt);

// One operator as a rule sees it.
class Use {
 public:
  Use(const Survey& survey, const Operator& used, std::size_t attempt, std::vector<Wishes>& wishes)
      : op(used),
        lineage(survey.lineage),
        known(survey.estimates),
        sequences(survey.sequences),
        outline_(&survey.outline),
        attempt_(attempt),
        wishes_(&wishes) {}

  ValueId output(std::size_t index = 0) const {
    return index < op.outputs.size() ? op.outputs[index] : kNoValue;
  }
  double size(std::size_t operand, std::int64_t axis) const {
    return known.size(op.input(operand), axis);
  }
  bool is_open(std::size_t operand) const { return lineage.follows_inputs(op.input(operand)); }

  // The size of the operand's last axis, if that is short enough to follow each column. Else 1.
  std::size_t columns(std::size_t operand) const;

  // The largest input that the operand follows from, or kNoValue.
  ValueId source(std::size_t operand) const;

  double guess(Numbers guesses) const { return guess_for(attempt_, std::move(guesses)); }

  const Wishes& asked(std::size_t index = 0) const;
  void ask(std::size_t operand, Wishes wishes) const;

  const Operator& op;
  const Lineage& lineage;
  const Estimates& known;
  const Sequences& sequences;

 private:
  const Outline* outline_;
  std::size_t attempt_;
  std::vector<Wishes>* wishes_;  // By value.
};

struct WishRule {
  std::string_view types;  // With spaces between.
  void (*apply)(const Use&);
};

// For operators that address a table, for those that need certain values, and for those that pass
// the wishes for their outputs on to their operands. An operator may have a rule of each kind.
std::span<const WishRule> lookup_rules();
std::span<const WishRule> demand_rules();
std::span<const WishRule> threshold_rules();
std::span<const WishRule> mask_rules();
std::span<const WishRule> hash_rules();
std::span<const WishRule> relay_rules();

}  // namespace nnlap::tracing
