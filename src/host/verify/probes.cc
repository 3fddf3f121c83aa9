#include "host/verify/probes.h"

#include <cmath>
#include <ranges>

#include "core/tensor/elements.h"
#include "host/inputs/generate.h"
#include "host/inputs/random.h"
#include "host/verify/pattern.h"
#include "host/verify/survey.h"

namespace nnlap::verify {
namespace {

using Kind = InputRole::Kind;

constexpr std::uint64_t kProbeSeed = 0x70726f6265;

// Beside a larger input, one of so few elements is a setting, such as a scale or a threshold.
constexpr std::int64_t kMostInSetting = 4;

// As with generated samples, 0 is kept out of the usual range, for the sake of logarithms.
constexpr Grid kUsualRange{0, 0x1p-12, 1};
constexpr Grid kSignedRange{0, -3, 3};
constexpr Grid kPixelRange{0, 0, 255};

double on_grid(double real, const Grid& grid) {
  if (grid.step == 0) return real;
  return std::clamp(std::round(real / grid.step) * grid.step, grid.low, grid.high);
}

// A tensor like `like`, whose real values are `real_at(index)`, or the nearest that it can store.
template <typename RealAt>
HeldTensor store_reals(const TensorSpec& spec, const TensorView& like, RealAt real_at) {
  const Quantization scheme = spec.quantization.value_or(Quantization{});
  Tensor tensor(like.type, like.shape);
  visit_element_type(like.type, [&]<typename T>(T) {
    for (std::int64_t i = 0, count = like.count(); i < count; ++i) {
      if constexpr (std::is_integral_v<T>) {
        const double steps =
            std::round(real_at(i) / scheme.scale) + static_cast<double>(scheme.zero_point);
        using Stored = std::numeric_limits<T>;
        store_element(tensor.bytes(), i,
                      static_cast<T>(std::clamp(steps, static_cast<double>(Stored::min()),
                                                static_cast<double>(Stored::max()))));
      } else {
        store_element(tensor.bytes(), i, static_cast<T>(real_at(i)));
      }
    }
  });
  return HeldTensor(std::move(tensor));
}

// Unscaled narrow integers are pixels or sound.
Grid range_of_type(TensorSpec spec) {
  if (!spec.quantization) spec.quantization.emplace();
  return grid_in(spec).value_or(kUsualRange);
}

Grid quarter_of(const Grid& range) {
  const double origin = std::clamp(0.0, range.low, range.high);
  return {range.step, std::lerp(origin, range.low, 0.25), std::lerp(origin, range.high, 0.25)};
}

// Such a range is set by a few outliers, as in a spectrum, and most real values lie near 0.
bool is_lopsided(const Grid& range) {
  const auto [near, far] = std::minmax({-range.low, range.high});
  return near > 0 && far > 2 * near;
}

double rounding_of(Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::kSingle) return 0x1p-18;
  return arithmetic == Arithmetic::kHalf ? 0x1p-10 : 0x1p-8;
}

}  // namespace

HeldTensor dither(const TensorSpec& spec, const TensorView& tensor, double step, double rounding) {
  // Moving a few elements changes every later rounding, and adds little signal of its own.
  constexpr std::uint64_t kOneIn = 8;
  const std::vector<double> reals = reals_in(tensor, spec);
  Random random({kProbeSeed});
  return store_reals(spec, tensor, [&](std::int64_t i) {
    if (i != 0 && random() % kOneIn != 0) return reals[i];
    const double nudge = step != 0 ? step : rounding * reals[i];
    return random() % 2 == 0 ? reals[i] + nudge : reals[i] - nudge;
  });
}

std::vector<std::optional<Grid>> grids_of(const Implementation& model) {
  std::vector<std::optional<Grid>> grids;
  const Anatomy* const anatomy = model.anatomy();
  for (const TensorSpec& spec : model.interface().inputs) {
    grids.push_back(anatomy != nullptr ? anatomy->grid_of(anatomy->graph().inputs[grids.size()])
                                       : grid_in(spec));
  }
  return grids;
}

Probes::Probes(const Implementation& model, std::vector<std::optional<Grid>> grids)
    : interface_(&model.interface()), inputs_(&model.inputs()), grids_(std::move(grids)) {}

bool Probes::holds_data(std::size_t input) const {
  const Tensors& first = inputs_->samples.front();
  const ElementType type = first[input]->type;
  const bool is_setting =
      first[input]->count() <= kMostInSetting && inputs_->is_given(input) &&
      std::ranges::any_of(first, [](const HeldTensor& t) { return t->count() > kMostInSetting; });
  return inputs_->origins[input].role.kind == Kind::kData && !is_setting &&
         (is_float(type) || (is_integer(type) && size_of(type) <= 2));
}

bool Probes::is_unknown_integer(std::size_t input) const {
  const InputRole& role = inputs_->origins[input].role;
  return role.kind == Kind::kUnknownInteger ||
         (role.kind == Kind::kIndex && role.table_sizes.empty());
}

bool Probes::has_still_integer() const {
  return std::ranges::any_of(
      std::views::iota(std::size_t{0}, grids_.size()),
      [&](std::size_t input) { return is_unknown_integer(input) && !inputs_->is_given(input); });
}

bool Probes::is_count(std::size_t input) const {
  const Kind kind = inputs_->origins[input].role.kind;
  // Another size is seldom valid for the data, so a size varies only where nothing else can.
  if (kind == Kind::kSize) {
    return std::ranges::none_of(std::views::iota(std::size_t{0}, grids_.size()),
                                [&](std::size_t other) { return holds_data(other); });
  }
  return interface_->inputs[input].type == ElementType::kBool;
}

bool Probes::can_reach(Reach reach) const {
  return std::ranges::any_of(
      std::views::iota(std::size_t{0}, grids_.size()), [&](std::size_t input) {
        if (reach == Reach::kIntegers) return is_unknown_integer(input);
        if (reach == Reach::kCounts) return is_count(input);
        return holds_data(input) &&
               range_for(input, reach).high != range_for(input, Reach::kUsual).high;
      });
}

Grid Probes::range_for(std::size_t input, Reach reach) const {
  constexpr std::size_t kSamplesSeen = 8;
  const TensorView& first = inputs_->samples.front()[input].view();
  const bool may_leave = is_float(first.type) && !grids_[input] &&
                         (first.count() > kMostInSetting || interface_->inputs.size() == 1);
  if (may_leave && reach == Reach::kSigned) return kSignedRange;
  if (may_leave && reach == Reach::kPixels) return kPixelRange;

  const Grid whole = grids_[input].value_or(range_of_type(interface_->inputs[input]));
  Grid range = whole;
  if (inputs_->is_given(input) && reach != Reach::kSigned && reach != Reach::kPixels) {
    const auto seen = std::span(inputs_->samples);
    const auto [low, high] =
        spread_of({interface_->inputs[input]},
                  column_of(seen.first(std::min(kSamplesSeen, seen.size())), input))
            .range;
    if (low < high) range = {whole.step, low, high};
  }
  return reach == Reach::kGentle ? quarter_of(range) : range;
}

HeldTensor Probes::make_input(std::size_t input, Reach reach, std::size_t index) const {
  const HeldTensor& first = inputs_->samples.front()[input];
  const TensorSpec& spec = interface_->inputs[input];
  const InputRole& role = inputs_->origins[input].role;
  Random random({kProbeSeed, input, index});
  if (holds_data(input)) {
    const std::vector<float> pattern = draw_pattern(first->shape, random());
    Grid range = range_for(input, reach);
    for (std::size_t i = 0; is_lopsided(range) && i < index % 3; ++i) range = quarter_of(range);
    const Grid grid = grids_[input].value_or(Grid{0});
    return store_reals(spec, first.view(), [&](std::int64_t i) {
      return on_grid(range.low + ((range.high - range.low) * pattern[i]), grid);
    });
  }
  const bool varies = is_unknown_integer(input)
                          ? reach == Reach::kIntegers || reach == Reach::kCounts
                          : reach == Reach::kCounts && is_count(input);
  const bool is_index = role.kind == Kind::kIndex;
  if ((is_index && !varies) || first->type == ElementType::kString)
    return HeldTensor(generate(role, first->type, first->shape, {random()}));
  if (!varies) return first;
  const bool is_flag = first->type == ElementType::kBool;
  // Each begins as generated samples do, so that a flag does not stop every probe short.
  return store_reals({}, first.view(), [&](std::int64_t i) {
    const std::uint64_t other = i == 0 ? (index >> (is_flag ? 1U : 0U)) % 2 : random() % 2;
    if (is_index) return static_cast<double>(other);
    return static_cast<double>(is_flag ? 1 - other : 1 + other);
  });
}

Tensors Probes::make(Reach reach, std::size_t index) const {
  Tensors probe;
  while (probe.size() < grids_.size()) probe.push_back(make_input(probe.size(), reach, index));
  return probe;
}

Tensors Probes::snapped(Tensors sample) const {
  for (std::size_t input = 0; input < sample.size(); ++input) {
    if (!grids_[input] || !holds_data(input)) continue;
    const TensorSpec& spec = interface_->inputs[input];
    const std::vector<double> reals = reals_in(sample[input].view(), spec);
    sample[input] = store_reals(spec, sample[input].view(),
                                [&](std::int64_t i) { return on_grid(reals[i], *grids_[input]); });
  }
  return sample;
}

std::optional<Tensors> Probes::dithered(Tensors sample, Arithmetic arithmetic) const {
  bool moved = false;
  for (std::size_t input = 0; input < sample.size(); ++input) {
    const TensorView& tensor = sample[input].view();
    const bool exact = !is_float(tensor.type) && arithmetic == Arithmetic::kSingle;
    if (!holds_data(input) || exact) continue;
    const TensorSpec& spec = interface_->inputs[input];
    const double step = grids_[input].value_or(range_of_type(spec)).step;
    const double rounding =
        std::max(rounding_of(arithmetic), is_float(tensor.type) ? epsilon_of(tensor.type) : 0);
    sample[input] = dither(spec, tensor, step, rounding);
    moved = true;
  }
  return moved ? std::optional(std::move(sample)) : std::nullopt;
}

}  // namespace nnlap::verify
