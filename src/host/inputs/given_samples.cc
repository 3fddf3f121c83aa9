#include "host/inputs/given_samples.h"

#include <algorithm>
#include <limits>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "host/inputs/conform.h"
#include "host/inputs/sample_files.h"
#include "host/tensor_files/literal.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kFewSamples = 128;
constexpr std::size_t kFewBytes = 256'000'000;
constexpr std::size_t kAnyBytes = std::numeric_limits<std::size_t>::max();

class LiteralSample final : public SampleSource {
 public:
  LiteralSample(std::string text, const Ports& ports, std::size_t port)
      : text_(std::move(text)), ports_(ports), port_(port) {}

  std::size_t size() const override { return 1; }

  TensorList read(std::size_t /*sample*/, Notices& /*notices*/) const override {
    return {{"", in_context(ports_.label(port_), [&] {
               return parse_literal(text_, spec_for_bare_values(ports_, port_));
             })}};
  }

  std::string place_of(std::size_t /*sample*/) const override { return {}; }
  std::string name_of(std::size_t /*sample*/) const override { return "the given sample"; }

  std::string hash() const override {
    const std::vector<fs::path> files = paths_in_literal(text_);
    if (files.empty()) return hash_of_text(text_);
    return hash_of_text(text_.substr(0, text_.find('@')) + hash_of_file(files.front()));
  }

 private:
  std::string text_;
  Ports ports_;
  std::size_t port_;
};

// The `skipped`th of the ports that are not taken.
std::size_t free_port(const Ports& ports, const std::vector<bool>& taken, std::size_t skipped = 0) {
  for (std::size_t i = 0; i < taken.size(); ++i) {
    if (!taken[i] && skipped-- == 0) return i;
  }
  throw usage_error("more tensors are given than the model's {}",
                    count_of(std::ssize(ports.specs), ports.noun()))
      .with_hint(ports.listing());
}

const HeldTensor& tensor_for(const TensorList& tensors, const Ports& ports, std::size_t port) {
  for (const auto& [name, tensor] : tensors) {
    if (ports.find(name) == port) return tensor;
  }
  if (tensors.size() == 1) return tensors.front().tensor;
  if (port < tensors.size() && tensors[port].name.empty()) return tensors[port].tensor;
  throw usage_error("none of its {} tensors is named for {}", tensors.size(), ports.label(port));
}

GivenTensors deal(const TensorList& tensors, const Ports& ports, std::optional<std::size_t> named,
                  const std::vector<bool>& taken, Notices& notices) {
  if (tensors.empty()) throw usage_error("it holds no {}s", ports.noun());
  GivenTensors dealt(ports.size());
  const auto give = [&](std::size_t port, const HeldTensor& tensor) {
    const std::string label = ports.label(port);
    if (taken[port] || dealt[port]) throw usage_error("{} is given twice", label);
    dealt[port] = in_context(label, [&] {
      return ports.side == Side::kInput ? conform(tensor, ports.specs[port], label, notices)
                                        : tensor;
    });
  };
  if (named) {
    give(*named, tensor_for(tensors, ports, *named));
    return dealt;
  }
  const bool only_choice = tensors.size() == 1 && std::ranges::count(taken, false) == 1;
  std::size_t unnamed = 0;
  for (const auto& [name, tensor] : tensors) {
    const bool by_position = name.empty() || (only_choice && !ports.find(name));
    give(by_position ? free_port(ports, taken, unnamed++) : ports.require(name), tensor);
  }
  return dealt;
}

void require_same_ports(const GivenTensors& first, const GivenTensors& later, const Ports& ports) {
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (later[i] && !first[i])
      throw usage_error("the samples before it have no {}", ports.label(i));
    if (first[i] && !later[i])
      throw usage_error("it has no {}, as the samples before it have", ports.label(i));
  }
}

// `count` of the numbers below `total`, at even steps from 0.
std::vector<std::size_t> spread_over(std::size_t total, std::size_t count) {
  std::vector<std::size_t> numbers(std::min(count, total));
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = i * total / numbers.size();
  return numbers;
}

}  // namespace

GivenSamples::GivenSamples(std::span<const TensorRequest> requests, const Ports& ports,
                           const SampleOptions& options, Notices& notices)
    : side_(ports.side), specs_(ports.specs.begin(), ports.specs.end()) {
  for (const bool named : {true, false}) {
    for (const TensorRequest& request : requests) {
      const auto [port, source] = ports.resolve(request);
      if (port.has_value() == named) add(port, *source, options, notices);
    }
  }
  if (supplies_.empty()) return;
  const auto fitness = [](const Supply& supply) {
    return std::tuple(supply.source->size(), !supply.source->layout().class_folders.empty(),
                      !supply.source->place_of(0).empty());
  };
  leader_ = std::ranges::max_element(supplies_, {}, fitness) - supplies_.begin();
  size_ = leader().source->size();
  for (const Supply& supply : supplies_) {
    const std::size_t count = supply.source->size();
    if (count == 1 || count == size_) continue;
    const auto port = std::ranges::find_if(supply.first, &GivenTensors::value_type::has_value);
    throw usage_error("{} has {} samples, but another has {}",
                      ports.label(port - supply.first.begin()), count, size_);
  }
}

void GivenSamples::add(std::optional<std::size_t> port, const TensorSource& source,
                       const SampleOptions& options, Notices& notices) {
  Supply supply{.named_port = port, .taken = std::vector<bool>(specs_.size())};
  for (const Supply& earlier : supplies_) {
    for (std::size_t i = 0; i < specs_.size(); ++i)
      supply.taken[i] = supply.taken[i] || earlier.first[i];
  }
  const auto own_port = [&] { return port ? *port : free_port(ports(), supply.taken); };
  if (const auto* const path = std::get_if<fs::path>(&source)) {
    supply.origin = *path;
    supply.source =
        open_samples(*path, ports(), in_context(supply.origin, own_port), options, notices);
    // The ids of a text are of no use without their mask.
    if (supply.source->fills_companions()) supply.named_port.reset();
    supply.first = read_from(supply, 0, notices);
  } else {
    const std::string& text = std::get<TensorLiteral>(source).text;
    supply.origin = "literal";
    supply.source = std::make_unique<LiteralSample>(text, ports(), own_port());
    try {
      supply.first = read_from(supply, 0, notices);
    } catch (const Error& error) {
      if (std::error_code not_a_path; !fs::exists(text, not_a_path)) throw;
      throw error.with_hint(fmt::format("to read the file, write @{}", text));
    }
  }
  supplies_.push_back(std::move(supply));
}

GivenTensors GivenSamples::read_from(const Supply& supply, std::size_t sample,
                                     Notices& notices) const {
  const auto read_and_deal = [&] {
    GivenTensors dealt = deal(supply.source->read(sample, notices), ports(), supply.named_port,
                              supply.taken, notices);
    if (sample != 0) require_same_ports(supply.first, dealt, ports());
    return dealt;
  };
  const std::string place = supply.source->place_of(sample);
  return place.empty() ? read_and_deal() : in_context(place, read_and_deal);
}

GivenTensors GivenSamples::read(std::size_t sample, Notices& notices) const {
  GivenTensors all(specs_.size());
  for (const Supply& supply : supplies_) {
    GivenTensors own = sample == 0 || supply.source->size() == 1
                           ? supply.first
                           : read_from(supply, sample, notices);
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (own[i]) all[i] = std::move(own[i]);
    }
  }
  return all;
}

Given GivenSamples::hold_within(std::span<const std::size_t> numbers, std::size_t most_bytes,
                                Notices& notices) const {
  Given given{std::vector<Column>(specs_.size())};
  std::vector<bool> varies(specs_.size());
  for (const Supply& supply : supplies_) {
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (!supply.first[i]) continue;
      given.columns[i].source = supply.origin;
      varies[i] = supply.source->size() > 1;
    }
  }
  std::size_t bytes = 0;
  for (const std::size_t number : numbers) {
    const GivenTensors tensors = read(number, notices);
    for (std::size_t i = 0; i < tensors.size(); ++i)
      bytes += tensors[i] && varies[i] ? tensors[i]->view().bytes.size() : 0;
    if (bytes > most_bytes && given.sample_count >= 2) break;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i] && (varies[i] || given.sample_count == 0))
        given.columns[i].samples.push_back(*tensors[i]);
    }
    ++given.sample_count;
  }
  return given;
}

Given GivenSamples::hold(std::span<const std::size_t> numbers, Notices& notices) const {
  return hold_within(numbers, kAnyBytes, notices);
}

HeldSamples GivenSamples::hold(Holding holding, Notices& notices) const {
  const bool is_few = holding == Holding::kFew;
  const bool is_spread = is_few || (holding == Holding::kClasses && size_ > kMostSamples &&
                                    !layout().class_folders.empty());
  std::size_t count = std::min(size_, is_few ? kFewSamples : kMostSamples);
  while (true) {
    std::vector<std::size_t> numbers = spread_over(is_spread ? size_ : count, count);
    Given given = hold_within(numbers, is_few ? kFewBytes : kAnyBytes, notices);
    if (given.sample_count < count) {
      count = std::max<std::size_t>(2, std::min(given.sample_count, count / 2));
      continue;
    }
    if (count < size_) {
      notices.note(fmt::format("{}: only {}{} of {} samples{} {}", leader().origin,
                               is_spread ? "" : "the first ", count, size_,
                               is_spread ? ", evenly spread," : "", kHeldSamplesWords));
    }
    return {std::move(given), std::move(numbers)};
  }
}

std::string GivenSamples::hash() const {
  std::vector<std::string> by_port(specs_.size());
  for (const Supply& supply : supplies_) {
    const std::string own = supply.source->hash();
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (supply.first[i]) by_port[i] = own;
    }
  }
  return hash_of_text(join(by_port));
}

Given read_given(std::span<const TensorRequest> requests, const Ports& ports,
                 const ImageOptions& image, Notices& notices) {
  return GivenSamples(requests, ports, {image}, notices).hold(Holding::kFirst, notices).given;
}

Given read_expected(std::span<const TensorRequest> requests, const Ports& outputs,
                    const Dataset* inputs, Notices& notices) {
  const GivenSamples expected(requests, outputs, {}, notices);
  const bool is_for_each = inputs != nullptr && inputs->size() == expected.size();
  const std::vector<std::size_t> held = is_for_each ? layout_of(*inputs).held : SampleLayout().held;
  return held.empty() ? expected.hold(Holding::kFirst, notices).given
                      : expected.hold(held, notices);
}

}  // namespace nnlap
