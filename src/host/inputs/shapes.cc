#include "host/inputs/shapes.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "host/inputs/conform.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostSettings = 1000;

std::set<std::string> dimension_names(std::span<const TensorSpec> inputs) {
  std::set<std::string> names;
  for (const TensorSpec& input : inputs) {
    names.insert(input.dimension_names.begin(), input.dimension_names.end());
  }
  names.erase("");
  return names;
}

std::size_t input_of(const ShapeSweep& sweep, const Ports& inputs) {
  if (sweep.input) return inputs.require(*sweep.input);
  if (inputs.size() == 1) return 0;
  std::vector<std::string> shapes;
  for (const Shape& shape : sweep.shapes) shapes.push_back(format_shape(shape));
  throw usage_error("say which input has shape {0}, as in 0={0}", join(shapes, "/"))
      .with_hint(inputs.listing());
}

std::map<std::size_t, std::vector<Shape>> shapes_by_input(std::span<const ShapeSweep> sweeps,
                                                          const Ports& inputs) {
  std::map<std::size_t, std::vector<Shape>> lists;
  for (const ShapeSweep& sweep : sweeps) {
    const std::size_t input = input_of(sweep, inputs);
    const TensorSpec& spec = inputs.specs[input];
    for (const Shape& shape : sweep.shapes) {
      lists[input].push_back(shape);
      if (allows(spec, shape)) continue;
      throw usage_error("{} needs shape {}, but got {}", inputs.label(input), allowed_shapes(spec),
                        format_shape(shape))
          .with_hint("only a free dimension, shown as ? or <name>, can be set");
    }
  }
  return lists;
}

std::map<std::string, Shape> sizes_by_name(std::span<const DimensionSweep> sweeps,
                                           const Ports& inputs) {
  const std::set<std::string> known = dimension_names(inputs.specs);
  std::map<std::string, Shape> lists;
  for (const auto& [name, sizes] : sweeps) {
    if (!known.contains(name)) {
      throw usage_error("the model's inputs have no dimension named '{}'", name)
          .with_hint(known.empty() ? "it names none, so set a whole shape with --shape"
                                   : "they have " + join(std::vector(known.begin(), known.end())));
    }
    std::ranges::copy(sizes, std::back_inserter(lists[name]));
  }
  return lists;
}

Dimensions known_dimensions(std::span<const TensorSpec> inputs, const ShapeSetting& setting) {
  Dimensions dimensions = setting.dimensions;
  for (const auto& [input, shape] : setting.shapes) {
    const auto& names = inputs[input].dimension_names;
    for (std::size_t axis = 0; axis < names.size(); ++axis) {
      if (!names[axis].empty()) dimensions.emplace(names[axis], shape.at(axis));
    }
  }
  return dimensions;
}

bool is_past(std::string_view name) { return name.starts_with("past") && !contains(name, "+"); }

bool is_current_length(std::string_view name) {
  return contains(name, "seq") && !is_past(name) && !is_sum_of_dimensions(name);
}

std::optional<std::int64_t> sum_named(std::string_view name, const Dimensions& dimensions) {
  if (!contains(name, "+")) {
    const auto current =
        std::ranges::find_if(dimensions, is_current_length, &Dimensions::value_type::first);
    if (current == dimensions.end()) return std::nullopt;
    return past_length(dimensions) + current->second;
  }
  std::int64_t sum = 0;
  for (const std::string_view term : tokens(name, "+ ")) {
    const auto found = dimensions.find(std::string(term));
    const auto size = found != dimensions.end() ? found->second : parse_integer(term);
    if (!size || __builtin_add_overflow(sum, *size, &sum)) return std::nullopt;
  }
  return sum;
}

// A dimension that was not set is 1, or the sum that its name tells.
void complete_dimensions(std::span<const TensorSpec> specs, SettledShapes& settled) {
  for (const bool sums : {false, true}) {
    for (const std::string& name : dimension_names(specs)) {
      if (is_sum_of_dimensions(name) != sums || settled.dimensions.contains(name)) continue;
      const auto sum = sums ? sum_named(name, settled.dimensions) : std::nullopt;
      if (!sum) settled.assumed_names.push_back(name);
      settled.dimensions[name] = sum.value_or(1);
    }
  }
}

}  // namespace

std::vector<ShapeSetting> expand_sweeps(std::span<const ShapeSweep> shapes,
                                        std::span<const DimensionSweep> dimensions,
                                        const Ports& inputs) {
  std::vector<ShapeSetting> settings(1);
  const auto shape_lists = shapes_by_input(shapes, inputs);
  for (const auto& [input, list] : shape_lists)
    settings.resize(std::max(settings.size(), list.size()));
  for (const auto& [input, list] : shape_lists) {
    if (list.size() != 1 && list.size() != settings.size()) {
      throw usage_error("{} has {} shapes, but another input has {}", inputs.label(input),
                        list.size(), settings.size());
    }
    for (std::size_t i = 0; i < settings.size(); ++i)
      settings[i].shapes[input] = list[i % list.size()];
  }
  for (const auto& [name, sizes] : sizes_by_name(dimensions, inputs)) {
    if (settings.size() * sizes.size() > kMostSettings) {
      throw usage_error("the sweep has more than {} shapes", kMostSettings);
    }
    std::vector<ShapeSetting> crossed;
    for (const ShapeSetting& setting : settings) {
      for (const std::int64_t size : sizes) crossed.emplace_back(setting).dimensions[name] = size;
    }
    settings = std::move(crossed);
  }
  return settings;
}

std::vector<TensorSpec> narrow(std::span<const TensorSpec> inputs, const ShapeSetting& setting) {
  const Dimensions dimensions = known_dimensions(inputs, setting);
  std::vector<TensorSpec> specs(inputs.begin(), inputs.end());
  for (TensorSpec& spec : specs) {
    for (std::size_t axis = 0; spec.shape && axis < spec.dimension_names.size(); ++axis) {
      const auto found = dimensions.find(spec.dimension_names[axis]);
      if (found != dimensions.end()) spec.shape->at(axis) = found->second;
    }
  }
  for (const auto& [input, shape] : setting.shapes) specs[input].shape = shape;
  return specs;
}

SettledShapes settle_shapes(const Ports& inputs, const ShapeSetting& setting) {
  SettledShapes settled{.dimensions = known_dimensions(inputs.specs, setting)};
  complete_dimensions(inputs.specs, settled);
  for (const TensorSpec& spec : narrow(inputs.specs, {setting.shapes, settled.dimensions})) {
    const std::size_t input = settled.shapes.size();
    if (!spec.shape) {
      throw usage_error("the model does not say how many dimensions {} has", inputs.label(input))
          .with_hint(fmt::format("give --shape {}=SHAPE, or a tensor with --input", input));
    }
    Shape& shape = settled.shapes.emplace_back(*spec.shape);
    if (!is_fixed(shape)) settled.assumed_inputs.push_back(input);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == kFreeDimension) shape[axis] = spec.bound ? spec.bound->at(axis) : 1;
    }
  }
  return settled;
}

bool is_sum_of_dimensions(std::string_view name) {
  return contains(name, "+") || name.starts_with("total");
}

std::int64_t past_length(const Dimensions& dimensions) {
  const auto past = std::ranges::find_if(dimensions, is_past, &Dimensions::value_type::first);
  return past == dimensions.end() ? 0 : past->second;
}

}  // namespace nnlap
