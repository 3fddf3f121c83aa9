#include "host/inputs/input_source.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "host/inputs/conform.h"
#include "host/inputs/generate.h"
#include "host/inputs/role_finder.h"

namespace nnlap {
namespace {

constexpr std::int64_t kDefaultSteps = 64;

// Enough samples that branch predictors cannot learn one, but few enough bytes that they do not
// crowd the model out of the cache. One input too large for that is not rotated at all.
constexpr std::size_t kMostGeneratedSamples = 4;
constexpr std::size_t kGeneratedBytes = std::size_t{3} << 20U;
constexpr std::size_t kMostRotatedBytes = std::size_t{64} << 20U;

}  // namespace

InputSource::InputSource(const Interface& interface, const InputRequest& request,
                         ShapeSetting setting, Notices& notices)
    : interface_(&interface),
      setting_(std::move(setting)),
      seed_(request.seed),
      one_sample_(request.one_sample),
      given_(read_given(request.values, {Side::kInput, narrow(interface.inputs, setting_)},
                        request.image, notices)),
      feeds_(resolve_feeds(request.feeds, interface.output_ports(), interface.input_ports())) {
  for (std::size_t i = 0; i < interface.inputs.size(); ++i) {
    if (is_given(i) || kind_of(interface.inputs[i].type) != ElementKind::kOpaque) continue;
    throw usage_error("{} cannot be generated: its type is unknown, or not that of a plain tensor",
                      interface.input_ports().label(i))
        .with_hint("if it is a plain tensor, give it with --input, as in --input 1x8xf32=0.5");
  }
  if (request.steps && feeds_.empty()) throw usage_error("--steps needs --feed");
  if (!feeds_.empty()) {
    const auto given_steps = static_cast<std::int64_t>(given_.sample_count);
    steps_ = request.steps.value_or(given_steps > 1 ? given_steps : kDefaultSteps);
  }
  first_ = settle_shapes(interface.input_ports(), setting_for(0));
  report_assumptions(notices);
}

InputSet InputSource::make() const {
  InputSet set = without_samples();
  const bool all_given = !set.has_generated();
  const std::size_t count = given_.sample_count > 1 || all_given
                                ? std::max<std::size_t>(given_.sample_count, 1)
                                : variety();
  for (std::size_t sample = 0; sample < count; ++sample) {
    append_sample(set, settle_shapes(interface_->input_ports(), setting_for(sample)));
  }
  return set;
}

bool InputSource::may_grow() const {
  return std::ranges::any_of(
      feeds_, [&](const Feed& feed) { return !interface_->inputs[feed.input].has_fixed_shape(); });
}

InputSet InputSource::make(std::span<const Shape> first_output_shapes) const {
  const Ports inputs = interface_->input_ports();
  InputSet set = without_samples();
  for (const Feed& feed : feeds_) {
    const Shape& next = first_output_shapes[feed.output];
    if (!allows(inputs.specs[feed.input], next) ||
        next.size() != first_.shapes[feed.input].size()) {
      throw usage_error("{} needs shape {}, but {} came out as {}", inputs.label(feed.input),
                        inputs.specs[feed.input].shape_text(),
                        interface_->output_ports().label(feed.output), format_shape(next));
    }
    set.grows |= next != first_.shapes[feed.input];
  }
  if (!set.grows) return make();

  for (std::int64_t step = 0; step < steps_; ++step) {
    ShapeSetting setting = setting_for(step);
    if (step > 0) {
      std::erase_if(setting.dimensions,
                    [](const auto& d) { return is_sum_of_dimensions(d.first); });
      std::erase_if(setting.shapes, [&](const auto& entry) {
        return !is_given(entry.first) &&
               std::ranges::any_of(inputs.specs[entry.first].dimension_names, is_sum_of_dimensions);
      });
    }
    for (const Feed& feed : feeds_) {
      Shape& shape = setting.shapes[feed.input] = first_.shapes[feed.input];
      const auto& names = inputs.specs[feed.input].dimension_names;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        shape[axis] += step * (first_output_shapes[feed.output][axis] - shape[axis]);
        if (axis < names.size() && !names[axis].empty())
          setting.dimensions[names[axis]] = shape[axis];
      }
    }
    append_sample(set, settle_shapes(inputs, setting));
  }
  return set;
}

ShapeSetting InputSource::setting_for(std::size_t sample) const {
  ShapeSetting setting = setting_;
  for (std::size_t i = 0; i < given_.columns.size(); ++i) {
    if (is_given(i)) setting.shapes[i] = given_.columns[i].at(sample)->shape;
  }
  return setting;
}

std::size_t InputSource::variety() const {
  std::size_t bytes = 1;
  for (std::size_t i = 0; i < first_.shapes.size(); ++i) {
    bytes += byte_size(interface_->inputs[i].type, first_.shapes[i]);
  }
  if (one_sample_ || bytes > kMostRotatedBytes) return 1;
  return std::clamp<std::size_t>(kGeneratedBytes / bytes, 2, kMostGeneratedSamples);
}

bool InputSource::is_fed(std::size_t input) const {
  return std::ranges::count(feeds_, input, &Feed::input) != 0;
}

void InputSource::append_sample(InputSet& set, const SettledShapes& settled) const {
  const std::size_t sample = set.samples.size();
  const std::size_t repeated = sample % variety();
  std::vector<HeldTensor> tensors;
  for (std::size_t i = 0; i < settled.shapes.size(); ++i) {
    const ElementType type = interface_->inputs[i].type;
    const Shape& shape = settled.shapes[i];
    if (is_given(i)) {
      tensors.push_back(given_.columns[i].at(sample));
    } else if (is_fed(i)) {
      tensors.push_back(sample == 0 ? HeldTensor(zeros(type, shape)) : set.samples.front()[i]);
    } else if (repeated != sample && !set.grows && set.samples[repeated][i]->shape == shape) {
      tensors.push_back(set.samples[repeated][i]);
    } else {
      const Draw draw{seed_, i, sample, past_length(settled.dimensions)};
      tensors.emplace_back(generate(interface_->role_finder->roles[i], type, shape, draw));
    }
  }
  set.samples.push_back(std::move(tensors));
}

InputSet InputSource::without_samples() const {
  InputSet set{.given_samples = given_.sample_count, .feeds = feeds_, .steps = steps_};
  for (std::size_t i = 0; i < given_.columns.size(); ++i) {
    if (is_given(i)) {
      set.origins.push_back({given_.columns[i].source, ""});
    } else {
      set.origins.push_back({std::string(InputOrigin::kGenerated),
                             is_fed(i) ? "zeros at first"
                                       : describe_generated(interface_->role_finder->roles[i],
                                                            interface_->inputs[i].type)});
    }
    set.origins.back().role = interface_->role_finder->roles[i];
  }
  return set;
}

void InputSource::report_assumptions(Notices& notices) const {
  const Ports inputs = interface_->input_ports();
  std::vector<std::string> assumed;
  for (const std::string& name : first_.assumed_names) assumed.push_back(name + "=1");
  for (const std::size_t input : first_.assumed_inputs) {
    assumed.push_back(
        fmt::format("{} as {}", inputs.label(input), format_shape(first_.shapes[input])));
  }
  if (!assumed.empty()) {
    notices.warn(
        WarningCode::kAssumedDimension,
        "free dimensions were taken as 1, and the time holds only for that: " + join(assumed),
        first_.assumed_inputs.empty()
            ? fmt::format("set them, as in --dim {}=SIZE", first_.assumed_names.back())
            : fmt::format("set them, as in --shape {}=SHAPE", first_.assumed_inputs.front()));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (is_given(i) || is_fed(i) ||
        interface_->role_finder->roles[i].kind != InputRole::Kind::kSize)
      continue;
    notices.warn(WarningCode::kAssumedValue,
                 fmt::format("{} sets a size or a count, and was taken as 1", inputs.label(i)),
                 fmt::format("give its real value with --input {}=VALUE", i));
  }
}

}  // namespace nnlap
