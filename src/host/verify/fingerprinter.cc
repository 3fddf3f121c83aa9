#include "host/verify/fingerprinter.h"

#include <bit>
#include <cmath>
#include <ranges>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "host/inputs/random.h"
#include "host/verify/decisions.h"
#include "host/verify/survey.h"

// Stored results hold these figures, so none of this may change.
namespace nnlap::verify {
namespace {

constexpr std::size_t kSums = 8;

// Linear up to 1 and about logarithmic above, so that large values do not drown small ones.
double compressed(double real) {
  if (std::abs(real) <= 1) return real;
  const auto above_one =
      std::bit_cast<std::int64_t>(std::abs(real)) - std::bit_cast<std::int64_t>(1.0);
  return std::copysign(1 + (static_cast<double>(above_one) * 0x1p-52), real);
}

// A rounding moves a logarithm by the same amount however large it is, and a mask not at all.
double weight_in_length(double real, double value) {
  constexpr double kLeastMask = 1e9;
  constexpr double kWeightOfMask = 1e-4;
  return std::abs(real) >= kLeastMask ? kWeightOfMask : std::min(1.0, value * value);
}

// Leaves the square of the length in `length`.
void add_reals(const Coding& coding, const TensorView& tensor, Random signs, OutputPrint& print) {
  print.sums.resize(kSums);
  std::vector<double> reals;
  for_each_stretch(tensor.count(), [&](std::int64_t first, std::int64_t count) {
    reals.resize(count);
    coding.read(tensor, first, reals);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto sign = static_cast<double>((static_cast<int>(signs() % 2) * 2) - 1);
      const bool is_nan = std::isnan(reals[i]);
      const double value = is_nan ? 0 : compressed(reals[i]);
      print.nans += is_nan ? 1 : 0;
      print.sums[(first + i) % kSums] += sign * value;
      print.length += weight_in_length(reals[i], value);
    }
  });
}

std::string hash_of_all(const std::map<std::size_t, std::string>& hashes) {
  std::vector<std::span<const std::byte>> pieces;
  for (const std::string& hash : hashes | std::views::values)
    pieces.push_back(std::as_bytes(std::span(hash)));
  return content_hash(pieces);
}

}  // namespace

Fingerprinter::Fingerprinter(const Implementation& model) {
  const std::vector<TensorSpec>& inputs = model.interface().inputs;
  for (const TensorSpec& input : inputs) {
    name_order_ += fmt::format("{} ", std::ranges::count_if(inputs, [&](const TensorSpec& other) {
                                 return other.name < input.name;
                               }));
  }
  const Anatomy* const anatomy = model.anatomy();
  const Decisions decisions = anatomy != nullptr ? find_decisions(*anatomy) : Decisions{};
  const std::vector<Coding> codings = model.codings();
  for (std::size_t port = 0; port < codings.size(); ++port) {
    if (!model.behaviour().random_source[port].empty()) continue;
    const bool decided =
        !model.behaviour().selecting_source[port].empty() ||
        (anatomy != nullptr && decisions.is_decided[anatomy->graph().outputs[port]]);
    outputs_.push_back(
        {port, codings[port], {.name = codings[port].spec.name, .decided = decided}});
  }
}

void Fingerprinter::add(std::size_t number, const Tensors& sample, const Tensors& outputs) {
  input_hashes_[number] = name_order_ + hash_of(sample);
  for (Output& output : outputs_) {
    const HeldTensor& tensor = outputs[output.port];
    output.hashes[number] = hash_of({tensor});
    output.print.elements += tensor->count();
    if (output.coding.is_real(tensor->type))
      add_reals(output.coding, tensor.view(), Random({number}), output.print);
  }
}

Fingerprint Fingerprinter::finish() const {
  Fingerprint fingerprint{hash_of_all(input_hashes_), input_hashes_.size()};
  for (const Output& output : outputs_) {
    OutputPrint& print = fingerprint.outputs.emplace_back(output.print);
    print.hash = hash_of_all(output.hashes);
    print.length = std::sqrt(print.length);
  }
  return fingerprint;
}

}  // namespace nnlap::verify
