#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "host/inputs/given.h"
#include "host/inputs/sample_source.h"

namespace nnlap {

// The end of the note that only some of the samples are held.
inline constexpr std::string_view kHeldSamplesWords = "were timed and checked";

// One sample's tensors by port, with nothing for the ports that were not given.
using GivenTensors = std::vector<std::optional<HeldTensor>>;

// Which samples are kept in memory, for the timed runs and the check.
enum class Holding : std::uint8_t {
  kFirst,    // The first kMostSamples.
  kClasses,  // As many, but spread over a tree, whose first samples may all be of one class.
  kFew,      // A few, spread over all.
};

struct HeldSamples {
  Given given;
  std::vector<std::size_t> numbers;  // Among all the samples. The first is 0.
};

// All the samples of a command's --input or --expect flags, read when they are asked for. It deals
// tensors to ports as read_given says.
class GivenSamples {
 public:
  // Lists the files, and reads the first sample. It keeps a copy of the ports' specs.
  GivenSamples(std::span<const TensorRequest> requests, const Ports& ports,
               const SampleOptions& options, Notices& notices);
  GivenSamples(const GivenSamples&) = delete;
  GivenSamples& operator=(const GivenSamples&) = delete;

  std::size_t size() const { return size_; }
  GivenTensors read(std::size_t sample, Notices& notices) const;

  HeldSamples hold(Holding holding, Notices& notices) const;
  Given hold(std::span<const std::size_t> numbers, Notices& notices) const;

  // As Dataset has them. Each needs at least one sample.
  std::string name_of(std::size_t sample) const { return leader().source->name_of(sample); }
  std::string hash() const;
  SampleLayout layout() const { return leader().source->layout(); }

 private:
  // What one flag gave.
  struct Supply {
    std::unique_ptr<SampleSource> source;
    std::string origin;  // As Column::source.
    std::optional<std::size_t> named_port;
    std::vector<bool> taken;  // The ports of the supplies before this one.
    GivenTensors first;
  };

  Ports ports() const { return {side_, specs_}; }
  void add(std::optional<std::size_t> port, const TensorSource& source,
           const SampleOptions& options, Notices& notices);
  GivenTensors read_from(const Supply& supply, std::size_t sample, Notices& notices) const;
  const Supply& leader() const { return supplies_[leader_]; }

  // Stops before the sample that would pass `most_bytes`, once it has two.
  Given hold_within(std::span<const std::size_t> numbers, std::size_t most_bytes,
                    Notices& notices) const;

  Side side_;
  std::vector<TensorSpec> specs_;
  std::vector<Supply> supplies_;
  std::size_t leader_ = 0;  // The supply that names the samples.
  std::size_t size_ = 0;
};

// As read_given, but where there is an expected sample for each of `inputs`, which may be null, it
// keeps those that go with the inputs that are held.
Given read_expected(std::span<const TensorRequest> requests, const Ports& outputs,
                    const Dataset* inputs, Notices& notices);

}  // namespace nnlap
