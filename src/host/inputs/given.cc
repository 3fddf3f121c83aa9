#include "host/inputs/given.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "host/inputs/conform.h"
#include "host/inputs/sample_files.h"
#include "host/tensor_files/literal.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

class GivenReader {
 public:
  GivenReader(const Ports& ports, const ImageOptions& image, Notices& notices)
      : ports_(ports),
        image_(&image),
        notices_(&notices),
        columns_(ports.size()),
        taken_(ports.size()) {}

  void read(std::optional<std::size_t> port, const TensorSource& source) {
    if (const auto* const path = std::get_if<fs::path>(&source)) {
      read_path(port, *path);
    } else {
      read_literal(port, std::get<TensorLiteral>(source).text);
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) taken_[i] = !columns_[i].samples.empty();
  }

  Given finish() && {
    Given given{std::move(columns_)};
    for (const Column& column : given.columns) {
      given.sample_count = std::max(given.sample_count, column.samples.size());
    }
    for (std::size_t i = 0; i < ports_.size(); ++i) {
      const std::size_t count = given.columns[i].samples.size();
      if (count > 1 && count != given.sample_count) {
        throw usage_error("{} has {} samples, but another has {}", ports_.label(i), count,
                          given.sample_count);
      }
    }
    return given;
  }

 private:
  // The `skipped`th of the ports that no earlier request took.
  std::size_t free_port(std::size_t skipped = 0) const {
    for (std::size_t i = 0; i < taken_.size(); ++i) {
      if (!taken_[i] && skipped-- == 0) return i;
    }
    throw usage_error("more tensors are given than the model's {}",
                      count_of(std::ssize(ports_.specs), ports_.noun()))
        .with_hint(ports_.listing());
  }

  void add(std::size_t port, const HeldTensor& tensor, const std::string& source,
           std::size_t sample) {
    const std::string label = ports_.label(port);
    Column& column = columns_[port];
    if (taken_[port] || column.samples.size() > sample)
      throw usage_error("{} is given twice", label);
    if (column.samples.size() < sample)
      throw usage_error("the samples before it have no {}", label);
    column.source = source;
    column.samples.push_back(in_context(label, [&] {
      return ports_.side == Side::kInput ? conform(tensor, ports_.specs[port], label, *notices_)
                                         : tensor;
    }));
  }

  void read_literal(std::optional<std::size_t> named, std::string_view text) {
    const std::size_t port = named ? *named : free_port();
    try {
      add(port,
          in_context(ports_.label(port),
                     [&] { return parse_literal(text, spec_for_bare_values(ports_, port)); }),
          "literal", 0);
    } catch (const Error& error) {
      std::error_code not_a_path;
      if (!fs::exists(text, not_a_path)) throw;
      throw error.with_hint(fmt::format("to read the file, write @{}", text));
    }
  }

  void read_path(std::optional<std::size_t> named, const fs::path& path) {
    std::size_t count = 0;
    for (const fs::path& file : list_samples(path, *notices_)) {
      in_context(file.string(), [&] {
        for (const TensorList& sample :
             read_samples(file, ports_, named ? *named : free_port(), *image_, *notices_)) {
          if (count < kMostSamples) add_sample(named, sample, path, count);
          ++count;
        }
      });
    }
    if (count > kMostSamples) {
      notices_->note(fmt::format("{}: only the first {} of {} samples were used", path.string(),
                                 kMostSamples, count));
    }
  }

  void add_sample(std::optional<std::size_t> named, const TensorList& tensors,
                  const std::string& source, std::size_t sample) {
    if (tensors.empty()) throw usage_error("it holds no {}s", ports_.noun());
    if (named) {
      add(*named, pick(tensors, *named), source, sample);
      return;
    }
    const bool only_choice = tensors.size() == 1 && std::ranges::count(taken_, false) == 1;
    std::size_t unnamed = 0;
    for (const auto& [name, tensor] : tensors) {
      const bool by_position = name.empty() || (only_choice && !ports_.find(name));
      add(by_position ? free_port(unnamed++) : ports_.require(name), tensor, source, sample);
    }
  }

  const HeldTensor& pick(const TensorList& tensors, std::size_t port) const {
    for (const auto& [name, tensor] : tensors) {
      if (ports_.find(name) == port) return tensor;
    }
    if (tensors.size() == 1) return tensors.front().tensor;
    if (port < tensors.size() && tensors[port].name.empty()) return tensors[port].tensor;
    throw usage_error("none of its {} tensors is named for {}", tensors.size(), ports_.label(port));
  }

  Ports ports_;
  const ImageOptions* image_;
  Notices* notices_;
  std::vector<Column> columns_;
  std::vector<bool> taken_;  // By the requests before this one.
};

}  // namespace

Given read_given(std::span<const TensorRequest> requests, const Ports& ports,
                 const ImageOptions& image, Notices& notices) {
  GivenReader reader(ports, image, notices);
  for (const bool named : {true, false}) {
    for (const TensorRequest& request : requests) {
      const auto [port, source] = ports.resolve(request);
      if (port.has_value() == named) reader.read(port, *source);
    }
  }
  return std::move(reader).finish();
}

}  // namespace nnlap
