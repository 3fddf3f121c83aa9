#include "host/inputs/input_source.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/tensor/convert.h"
#include "host/inputs/assumptions.h"
#include "host/inputs/conform.h"
#include "host/inputs/generate.h"

namespace nnlap {
namespace {

constexpr std::int64_t kDefaultSteps = 64;

// Enough samples that branch predictors cannot learn one, but few enough bytes that they do not
// crowd the model out of the cache. One input too large for that is not rotated at all.
constexpr std::size_t kMostGeneratedSamples = 4;
constexpr std::size_t kGeneratedBytes = std::size_t{3} << 20U;
constexpr std::size_t kMostRotatedBytes = std::size_t{64} << 20U;

// The steps of a sequence must follow one another.
Holding holding_for(const InputRequest& request) {
  if (!request.feeds.empty()) return Holding::kFirst;
  return request.holds_few ? Holding::kFew : Holding::kClasses;
}

}  // namespace

// A fed input has the zeros of a sequence's first step.
class InputSource::WholeDataset final : public LaidOutDataset {
 public:
  explicit WholeDataset(InputSource source) : source_(std::move(source)) {}

  std::size_t size() const override { return source_.all_->size(); }

  std::vector<HeldTensor> at(std::size_t sample) const override {
    Notices unheard;  // The samples that are held have told how such files are read.
    const GivenTensors given = source_.all_->read(sample, unheard);
    const SettledShapes settled = in_context(name_of(sample), [&] {
      return settle_shapes(source_.interface_.input_ports(), source_.setting_for(given));
    });
    const std::vector<InputRole> roles = source_.roles_for(given, settled);
    std::vector<HeldTensor> tensors;
    for (std::size_t i = 0; i < given.size(); ++i) {
      const ElementType type = source_.interface_.inputs[i].type;
      if (const std::optional<HeldTensor>& tensor = given[i]) {
        tensors.push_back(*tensor);
      } else if (source_.is_fed(i)) {
        tensors.emplace_back(zeros(type, settled.shapes[i]));
      } else {
        const std::size_t drawn =
            source_.may_repeat(roles[i]) ? sample % source_.variety() : sample;
        const Draw draw{source_.seed_, i, drawn, past_length(settled.dimensions)};
        tensors.emplace_back(generate(roles[i], type, settled.shapes[i], draw));
      }
    }
    return tensors;
  }

  std::string name_of(std::size_t sample) const override { return source_.all_->name_of(sample); }

  std::string hash() const override {
    if (!hash_.empty()) return hash_;
    hash_ = source_.all_->hash();
    if (!source_.is_all_given()) hash_ = hash_of_text(fmt::format("{} {}", hash_, source_.seed_));
    return hash_;
  }

  SampleLayout layout() const override {
    SampleLayout layout = source_.all_->layout();
    layout.held = source_.held_.numbers;
    return layout;
  }

 private:
  InputSource source_;
  mutable std::string hash_;  // It takes a pass over every file.
};

InputSource::InputSource(Interface interface, const InputRequest& request, ShapeSetting setting,
                         const std::filesystem::path& labels, Notices& notices)
    : interface_(std::move(interface)),
      setting_(std::move(setting)),
      seed_(request.seed),
      one_sample_(request.one_sample),
      all_(std::make_shared<GivenSamples>(
          request.values, Ports{Side::kInput, narrow(interface_.inputs, setting_)},
          SampleOptions{request.image, request.tokenizer, labels}, notices)),
      held_(all_->hold(holding_for(request), notices)),
      feeds_(resolve_feeds(request.feeds, interface_.output_ports(), interface_.input_ports())) {
  for (std::size_t i = 0; i < interface_.inputs.size(); ++i) {
    if (is_given(i) || kind_of(interface_.inputs[i].type) != ElementKind::kOpaque) continue;
    throw usage_error("{} cannot be generated: its type is unknown, or not that of a plain tensor",
                      interface_.input_ports().label(i))
        .with_hint("if it is a plain tensor, give it with --input, as in --input 1x8xf32=0.5");
  }
  if (request.steps && feeds_.empty()) throw usage_error("--steps needs --feed");
  if (!feeds_.empty()) {
    const auto given_steps = static_cast<std::int64_t>(held_.given.sample_count);
    steps_ = request.steps.value_or(given_steps > 1 ? given_steps : kDefaultSteps);
  }
  first_ = settle_shapes(interface_.input_ports(), setting_for(held_at(0)));
  first_roles_ = interface_.role_finder->find(known_inputs(held_at(0), first_));
  warn_of_assumed_dimensions(interface_.input_ports(), first_, notices);
}

InputSet InputSource::make() const {
  InputSet set = without_samples();
  const std::size_t count = held_.given.sample_count > 1 || is_all_given()
                                ? std::max<std::size_t>(held_.given.sample_count, 1)
                                : variety();
  for (std::size_t sample = 0; sample < count; ++sample) {
    append_sample(set, settle_shapes(interface_.input_ports(), setting_for(held_at(sample))));
  }
  return set;
}

void InputSource::require_work() const {
  // An empty sample among others is a part of the user's data.
  if (!first_roles_.idle || held_.given.sample_count > 1) return;
  const Ports inputs = interface_.input_ports();
  const auto is_empty = [](const Shape& shape) { return element_count(shape) == 0; };
  const std::size_t input = std::ranges::find_if(first_.shapes, is_empty) - first_.shapes.begin();
  const TensorSpec& spec = inputs.specs[input];
  const bool is_declared = spec.shape && std::ranges::count(*spec.shape, 0) != 0;
  throw usage_error("{} has the shape {}, which is empty, so the model would compute nothing",
                    inputs.label(input), format_shape(first_.shapes[input]))
      .with_hint(is_declared ? "the file fixes that dimension at 0; export the model with a free "
                               "dimension, or with a size of 1 or more"
                             : "give every dimension but a cache's length a size of 1 or more");
}

bool InputSource::may_grow() const {
  return std::ranges::any_of(
      feeds_, [&](const Feed& feed) { return !interface_.inputs[feed.input].has_fixed_shape(); });
}

InputSet InputSource::make(std::span<const Shape> first_output_shapes) const {
  const Ports inputs = interface_.input_ports();
  InputSet set = without_samples();
  const auto second_shape = [&](const Feed& feed) -> const Shape& {
    const Shape& output = first_output_shapes[feed.output];
    return element_count(output) == 0 ? first_.shapes[feed.input] : output;
  };
  for (const Feed& feed : feeds_) {
    const Shape& next = second_shape(feed);
    if (!allows(inputs.specs[feed.input], next) ||
        next.size() != first_.shapes[feed.input].size()) {
      throw usage_error("{} needs shape {}, but {} came out as {}", inputs.label(feed.input),
                        inputs.specs[feed.input].shape_text(),
                        interface_.output_ports().label(feed.output), format_shape(next));
    }
    set.grows |= next != first_.shapes[feed.input];
  }
  if (!set.grows) return make();

  for (std::int64_t step = 0; step < steps_; ++step) {
    ShapeSetting setting = setting_for(held_at(step));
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
        shape[axis] += step * (second_shape(feed)[axis] - shape[axis]);
        if (axis < names.size() && !names[axis].empty())
          setting.dimensions[names[axis]] = shape[axis];
      }
    }
    append_sample(set, settle_shapes(inputs, setting));
  }
  return set;
}

GivenTensors InputSource::held_at(std::size_t sample) const {
  GivenTensors given(interface_.inputs.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (is_given(i)) given[i] = held_.given.columns[i].at(sample);
  }
  return given;
}

ShapeSetting InputSource::setting_for(const GivenTensors& given) const {
  ShapeSetting setting = setting_;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (const std::optional<HeldTensor>& tensor = given[i])
      setting.shapes[i] = tensor->view().shape;
  }
  return setting;
}

bool InputSource::is_all_given() const {
  return std::ranges::none_of(held_.given.columns,
                              [](const Column& column) { return column.samples.empty(); });
}

std::size_t InputSource::variety() const {
  std::size_t bytes = 1;
  for (std::size_t i = 0; i < first_.shapes.size(); ++i) {
    bytes += byte_size(interface_.inputs[i].type, first_.shapes[i]);
  }
  if (one_sample_ || bytes > kMostRotatedBytes) return 1;
  return std::clamp<std::size_t>(kGeneratedBytes / bytes, 2, kMostGeneratedSamples);
}

bool InputSource::is_fed(std::size_t input) const {
  return std::ranges::count(feeds_, input, &Feed::input) != 0;
}

std::vector<tracing::KnownInput> InputSource::known_inputs(const GivenTensors& given,
                                                           const SettledShapes& settled) const {
  std::vector<tracing::KnownInput> known;
  for (std::size_t i = 0; i < settled.shapes.size(); ++i) {
    known.push_back({.shape = settled.shapes[i], .generated = !is_given(i) && !is_fed(i)});
    const std::optional<HeldTensor>& held = given[i];
    if (!held || is_fed(i)) continue;
    const TensorView& tensor = held->view();
    if (size_of(tensor.type) == 0 || tensor.count() > kMostKeptElements) continue;
    for (std::int64_t element = 0; element < tensor.count(); ++element)
      known.back().contents.push_back(static_cast<double>(number_at(tensor, element)));
  }
  return known;
}

std::vector<InputRole> InputSource::roles_for(const GivenTensors& given,
                                              const SettledShapes& settled) const {
  if (first_roles_.follow_shapes) {
    const auto known = known_inputs(given, settled);
    if (known != known_inputs(held_at(0), first_)) return interface_.role_finder->find(known).roles;
  }
  return first_roles_.roles;
}

// An earlier sample's lengths and indices may not suit this sample's other inputs.
bool InputSource::may_repeat(const InputRole& role) const {
  return role.kind == InputRole::Kind::kData || !first_roles_.follow_shapes;
}

void InputSource::append_sample(InputSet& set, const SettledShapes& settled) const {
  const std::size_t sample = set.samples.size();
  const std::size_t repeated = sample % variety();
  const std::vector<InputRole> roles = roles_for(held_at(sample), settled);
  std::vector<HeldTensor> tensors;
  for (std::size_t i = 0; i < settled.shapes.size(); ++i) {
    const ElementType type = interface_.inputs[i].type;
    const Shape& shape = settled.shapes[i];
    const bool repeats = repeated != sample && !set.grows && may_repeat(roles[i]);
    if (is_given(i)) {
      tensors.push_back(held_.given.columns[i].at(sample));
    } else if (is_fed(i)) {
      tensors.push_back(sample == 0 ? HeldTensor(zeros(type, shape)) : set.samples.front()[i]);
    } else if (repeats && set.samples[repeated][i]->shape == shape) {
      tensors.push_back(set.samples[repeated][i]);
    } else {
      const Draw draw{seed_, i, sample, past_length(settled.dimensions)};
      tensors.emplace_back(generate(roles[i], type, shape, draw));
    }
  }
  set.samples.push_back(std::move(tensors));
  if (sample == 0) add_origins(set);
}

void InputSource::add_origins(InputSet& set) const {
  for (std::size_t i = 0; i < held_.given.columns.size(); ++i) {
    InputOrigin& origin = set.origins.emplace_back();
    origin.source = is_given(i) ? held_.given.columns[i].source : InputOrigin::kGenerated;
    origin.role = first_roles_.roles[i];
    if (is_given(i)) continue;
    const TensorView& tensor = set.samples.front()[i].view();
    origin.detail = is_fed(i) ? "zeros at first" : describe_generated(origin.role, tensor);
    if (!is_fed(i)) origin.assumed = assumed_value(origin.role, tensor);
  }
}

InputSet InputSource::without_samples() const {
  return {.given_samples = held_.given.sample_count,
          .dataset = all_->size() != 0 ? std::make_shared<WholeDataset>(*this) : nullptr,
          .feeds = feeds_,
          .steps = steps_};
}

}  // namespace nnlap
