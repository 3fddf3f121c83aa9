#include "host/inputs/tracing/choice.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace nnlap::tracing {
namespace {

using Kind = InputRole::Kind;
using Force = Wish::Force;

constexpr double kSampleRate = 16'000;
constexpr double kUnrelatedLength = 64;
constexpr double kMostTokenTypes = 16;
constexpr std::size_t kMostFreeSizes = 3;

// Hashed ids are as large as a catalogue's, so that a product that overflows shows. They stay
// within 32 bits, as real ones may.
constexpr double kLeastIds = 100'000;
constexpr double kMostIds = 0x1p31;

struct Axis {
  double size;
  bool free;
};

bool is_free(const TensorSpec& spec, std::int64_t axis) {
  return !spec.shape || axis >= std::ssize(*spec.shape) || (*spec.shape)[axis] < 0;
}

// What the choice for any one input needs to know of all of them.
struct Company {
  Company(const Survey& survey, std::span<const TensorSpec> specs) : inputs(specs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const ValueId id = survey.outline.inputs[i];
      if (survey.estimates.count(id) > largest) largest_input = i;
      largest = std::max(largest, survey.estimates.count(id));
      has_free_shape |= !inputs[i].has_fixed_shape();
      for (std::int64_t axis = 0; axis < survey.estimates.rank(id); ++axis) {
        const double size = survey.estimates.size(id, axis);
        if (is_free(inputs[i], axis) && size > 1 && free_sizes.size() < kMostFreeSizes &&
            std::ranges::count(free_sizes, size) == 0)
          free_sizes.push_back(size);
      }
    }
  }

  std::span<const TensorSpec> inputs;
  double largest = 0;  // In elements.
  std::size_t largest_input = 0;
  bool has_free_shape = false;
  Numbers free_sizes;
};

// Chooses the role of one input.
class Chooser {
 public:
  Chooser(const Survey& survey, const Company& company, std::size_t input, const Wishes& wishes,
          std::size_t attempt)
      : known_(&survey.estimates),
        company_(&company),
        spec_(&company.inputs[input]),
        id_(survey.outline.inputs[input]),
        steered_(survey.lineage.steered[input]),
        name_(lowercase(spec_->name)),
        wishes_(&wishes),
        all_(merged(wishes)),
        attempt_(attempt) {
    auto partner = survey.sequences.partner_of(input);
    // Without operators there are no paths that could meet.
    if (survey.outline.operators.empty() && company.largest > known_->count(id_))
      partner = company.largest_input;
    if (!partner) return;
    const ValueId id = survey.outline.inputs[*partner];
    for (std::int64_t axis = 0; axis < known_->rank(id); ++axis)
      partner_.push_back({known_->size(id, axis), is_free(company.inputs[*partner], axis)});
  }

  Choice choose() const {
    const Kind traced = traced_kind();
    InputRole role{.kind = named_kind(traced).value_or(traced), .steered = steered_};
    if (role.kind == Kind::kUnknownInteger && may_be_size()) role.kind = Kind::kSize;
    if (role.kind == Kind::kSampleRate) {
      role.values = {kSampleRate};
    } else if (role.kind == Kind::kLength && traced != Kind::kLength) {
      role.values = {guess_length()};
    } else if (role.kind == Kind::kLength || role.is_setting()) {
      for (const Wish& wish : *wishes_) role.values.push_back(value_for(wish));
    } else if (role.kind >= Kind::kIndex && role.kind <= Kind::kPosition) {
      add_tables(role);
    } else if (is_padding_mask(role.kind)) {
      role = {.kind = Kind::kMask, .values = {0}};
    }
    const bool sized = role.kind == Kind::kLength || role.kind == Kind::kSize;
    const bool bounded = !role.table_sizes.empty() && (all_.shaped || !all_.indexes);
    return {std::move(role), sized || bounded || all_.blind};
  }

 private:
  // Whether the model has a larger input, or one that may be larger.
  bool is_beside_data() const {
    return company_->largest > known_->count(id_) ||
           (company_->has_free_shape && spec_->has_fixed_shape());
  }

  bool is_named(std::string_view words) const {
    const auto own = tokens(name_, "_-:./ 0123456789");
    const auto wanted = tokens(words);
    return std::ranges::find_first_of(own, wanted) != own.end();
  }

  // The elements in each row of the batch; unknown if the model leaves that free.
  double row_size() const {
    double size = 1;
    for (std::int64_t axis = 1; axis < known_->rank(id_); ++axis)
      size *= is_free(*spec_, axis) ? kUnknown : known_->size(id_, axis);
    return size;
  }

  bool has_few() const {
    const double rows = known_->rank(id_) == 1 ? known_->size(id_, 0) : 1;
    return row_size() * rows <= kMostKeptElements;
  }

  // The weaker the graph's evidence is, the more the name must agree with it.
  bool is_padding_mask(Kind kind) const {
    using Evidence = Polarity::Evidence;
    const bool is_plain = kind == Kind::kUnknownInteger || spec_->type == ElementType::kBool ||
                          (kind == Kind::kData && is_named("mask paddings"));
    const bool spans_tokens = known_->rank(id_) > 1 || known_->count(id_) > 1;
    const bool may_be_mask = kind == Kind::kMask || (is_plain && spans_tokens);
    if (!may_be_mask || all_.polarity.keeps != 0) return false;
    const Evidence evidence = all_.polarity.evidence;
    if (evidence == Evidence::kScores) return true;
    // An integer that erases data where it is 1 may be a token's id.
    const bool erases = evidence == Evidence::kErasure && spec_->type == ElementType::kBool;
    if (evidence == Evidence::kLength || erases) return !is_named("attention");
    return is_named("pad padding paddings");
  }

  // What it does is unknown, so its value is at least named as an assumption.
  bool may_be_size() const {
    constexpr double kMostAxes = 8;
    return all_.obscure && steered_.empty() && has_few() &&
           (known_->rank(id_) <= 1 || known_->count(id_) <= kMostAxes);
  }

  // The table has as many rows as the indices ask for, as in pooling by the ids of graphs.
  bool are_segment_ids() const { return all_.sizes_table && all_.blind && !all_.shaped; }

  // A hash allows any id, but another lookup whose bounds were lost may not.
  bool is_index() const {
    return all_.indexes && (all_.is_hashed() || all_.blind || std::isfinite(all_.high));
  }

  Kind traced_kind() const {
    const ElementType type = spec_->type;
    if (type == ElementType::kBool)
      return !steered_.empty() && known_->count(id_) == 1 ? Kind::kFlag : Kind::kData;
    if (spec_->quantization || (!is_integer(type) && !is_float(type))) return Kind::kData;
    // Narrow integers are pixels or sound.
    const bool wide_integer = is_integer(type) && size_of(type) >= sizeof(std::int32_t);
    if (all_.force > Force::kHint || (all_.force != Force::kNone && !all_.indexes)) {
      if (const auto kind = controlling_kind(wide_integer)) return *kind;
    }
    if (is_index()) return all_.sorted || are_segment_ids() ? Kind::kSortedIndex : Kind::kIndex;
    return wide_integer ? Kind::kUnknownInteger : Kind::kData;
  }

  // A wish can also reach data, so it counts only if the input looks like what is wished for.
  std::optional<Kind> controlling_kind(bool wide_integer) const {
    switch (all_.kind) {
      case Kind::kMask:
        return Kind::kMask;
      case Kind::kLength:
        return length_kind(wide_integer);
      case Kind::kSize:
        if (wide_integer && are_offsets()) return Kind::kSortedIndex;
        return has_few() ? std::optional(Kind::kSize) : std::nullopt;
      default:
        return is_plausible_setting() ? std::optional(all_.kind) : std::nullopt;
    }
  }

  // A model's only data may be as small as a scale or a threshold.
  bool is_plausible_setting() const {
    const bool real = is_float(spec_->type);
    if (!has_few() || (all_.kind == Kind::kThreshold && !real)) return false;
    if (all_.force > Force::kHint) return true;
    // Features are compared with one another too, and are no setting unless they steer the work.
    return (is_beside_data() || !real) && !steered_.empty();
  }

  bool has_one_for_each_row() const {
    return !partner_.empty() && partner_.front().size == known_->count(id_);
  }

  std::optional<Kind> length_kind(bool wide_integer) const {
    if (row_size() != 1 && (wishes_->size() == 1 || !has_few()))
      return wide_integer && !all_.indexes && all_.force > Force::kHint
                 ? std::optional(Kind::kPosition)
                 : std::nullopt;
    // It counts back from the end.
    if (all_.value < 0 && !is_float(spec_->type)) return Kind::kSize;
    const bool is_related = is_known(all_.value) || !sequence_axes().empty();
    if (!is_float(spec_->type)) return is_related ? Kind::kLength : Kind::kSize;
    if (partner_.empty() && (all_.slack != 0 || !has_few())) return std::nullopt;
    // A fraction of the sequence.
    if (all_.value <= 1 + all_.slack && all_.slack < 1) return Kind::kScale;
    const bool fits = all_.slack == 0 || !is_known(all_.value) || is_known(nearest_axis(all_));
    return fits ? std::optional(Kind::kLength) : std::nullopt;
  }

  // Each of them starts a slice in turn, as those of an EmbeddingBag do.
  bool are_offsets() const {
    return all_.force == Force::kStart && std::isfinite(all_.high) && known_->rank(id_) == 1 &&
           known_->count(id_) > 1 && wishes_->size() == 1;
  }

  std::optional<Kind> named_kind(Kind traced) const {
    const bool unknown = traced == Kind::kUnknownInteger;
    // A float mask may be added to the scores instead, where 1 is as harmless as 0.
    if (traced == Kind::kData) {
      const bool is_mask = is_float(spec_->type) && is_named("mask") && is_named("attention");
      return is_mask ? std::optional(Kind::kMask) : std::nullopt;
    }
    if (!is_integer(spec_->type)) return std::nullopt;
    const bool may_be_lengths = unknown && known_->rank(id_) == 1 && has_one_for_each_row();
    if (is_named("len lens length lengths") && may_be_lengths) return Kind::kLength;
    if (is_named("mask") && (unknown || traced == Kind::kPosition || traced == Kind::kFlag))
      return Kind::kMask;
    const bool few_types = traced == Kind::kIndex && !all_.shaped && all_.high < kMostTokenTypes;
    if (is_named("segment type") && (unknown || few_types)) return Kind::kTokenType;
    const bool counts =
        traced == Kind::kLength && known_->count(id_) > 1 && !has_one_for_each_row();
    if (is_named("position positions pos") && (unknown || traced == Kind::kIndex || counts))
      return Kind::kPosition;
    if (is_named("sr rate") && (unknown || traced == Kind::kFlag ||
                                (traced == Kind::kScale && all_.force == Force::kFaint)))
      return Kind::kSampleRate;
    return std::nullopt;
  }

  // The partner's axes but for the batch, the likeliest to be the sequence first.
  std::vector<Axis> sequence_axes() const {
    std::vector<Axis> axes = partner_;
    const auto is_batch = [&](const Axis& axis) { return axis.size == known_->count(id_); };
    const auto batch = std::ranges::find_if(axes, is_batch);
    if (batch != axes.end() && axes.size() > 1) axes.erase(batch);
    std::ranges::stable_sort(axes, std::greater(),
                             [](const Axis& axis) { return std::pair(axis.free, axis.size); });
    return axes;
  }

  // A fixed axis, such as that of the features, may be as near by chance.
  double nearest_axis(const Wish& wish) const {
    const auto remoteness = [&](const Axis& axis) {
      const double distance = std::abs(axis.size - wish.value);
      return std::tuple(distance > wish.slack, distance != 0 && !axis.free, distance);
    };
    const auto nearest = std::ranges::min_element(partner_, {}, remoteness);
    const bool is_near =
        nearest != partner_.end() && std::abs(nearest->size - wish.value) <= wish.slack;
    return is_near ? nearest->size : kUnknown;
  }

  double guess_length() const {
    Numbers guesses;
    for (const Axis& axis : sequence_axes()) guesses.push_back(axis.size);
    return guess_for(attempt_, guesses.empty() ? Numbers{kUnrelatedLength, 1} : guesses);
  }

  // The partner's free sizes come first, then the usual size, then any that another input has.
  double guess_size(const Wish& wish) const {
    if (is_named("batch")) return partner_.empty() ? 1 : partner_.front().size;
    std::vector<Axis> axes = sequence_axes();
    if (wish.axis < 0 && -wish.axis <= std::ssize(partner_))
      axes = {partner_[partner_.size() + wish.axis]};
    Numbers guesses;
    for (const Axis& axis : axes) guesses.push_back(axis.size > 1 ? axis.size : kUnknown);
    const auto usual =
        guesses.insert(guesses.begin() + std::ranges::count(axes, true, &Axis::free), wish.value);
    guesses.insert(usual + 1, company_->free_sizes.begin(), company_->free_sizes.end());
    guesses.push_back(1);
    return guess_for(attempt_, std::move(guesses));
  }

  double value_for(const Wish& wish) const {
    double value = wish.force == Force::kNone ? 1 : wish.value;
    if (wish.force != Force::kNone && wish.kind == Kind::kLength) {
      const double axis = is_known(value) ? nearest_axis(wish) : guess_length();
      if (is_known(axis)) value = axis;
    } else if (wish.kind == Kind::kSize && wish.force == Force::kOpen) {
      value = guess_size(wish);
    } else if (wish.force == Force::kStart && wish.ends_prefix) {
      // At either end of the sequence, one of the two parts would be empty.
      value = std::max(std::floor(wish.high / 2), 1.0);
    }
    // A negative bound of a slice would count from the end.
    if (value < 0 && wish.force == Force::kStart) value = 0;
    if (value < 0 && wish.kind == Kind::kLength && is_integer(spec_->type)) value = 1;
    value = std::min(std::max(std::isfinite(value) ? value : 1, wish.low), wish.high);
    if (is_integer(spec_->type)) value = std::round(value);
    return value == 0 ? 0 : value;  // Never -0.
  }

  // The indices of one table serve another of unknown size, if both count the model's own data.
  void add_tables(InputRole& role) const {
    if (!is_index() && role.kind == Kind::kPosition) return;
    if (role.kind == Kind::kSortedIndex && are_segment_ids()) {
      const double segments = std::ceil(known_->count(id_) / kRowsInSegment);
      role.values = {0};
      role.table_sizes = {std::max<std::int64_t>(whole(std::min(segments, all_.high + 1)), 1)};
      return;
    }
    if (all_.blind && !all_.shaped) {
      if (role.kind == Kind::kPosition) role.table_sizes = {1};
      return;
    }
    for (const Wish& own : *wishes_) {
      const Wish& wish = std::isfinite(own.high) || own.is_hashed() ? own : all_;
      const double last =
          wish.is_hashed() ? std::clamp(wish.ids, kLeastIds, kMostIds) - 1 : std::floor(wish.high);
      const double first = wish.low <= last ? std::max(std::ceil(wish.low), 0.0) : 0;
      role.values.push_back(first);
      role.table_sizes.push_back(std::max<std::int64_t>(whole(last - first + 1), 1));
    }
  }

  const Estimates* known_;
  const Company* company_;
  const TensorSpec* spec_;
  ValueId id_;
  std::string steered_;
  std::string name_;
  const Wishes* wishes_;
  Wish all_;
  std::size_t attempt_;
  std::vector<Axis> partner_;  // Empty if it has none.
};

}  // namespace

std::vector<Choice> choose_roles(const Survey& survey, std::span<const TensorSpec> inputs,
                                 std::size_t attempt) {
  const std::vector<Wishes> wishes = find_wishes(survey, attempt);
  const Company company(survey, inputs);
  std::vector<Choice> choices;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    choices.push_back(Chooser(survey, company, i, wishes[i], attempt).choose());
  return choices;
}

}  // namespace nnlap::tracing
