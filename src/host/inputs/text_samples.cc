#include "host/inputs/text_samples.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "host/tensor_files/csv.h"
#include "host/tensor_files/json.h"

namespace nnlap {
namespace {

std::vector<HeldTensor> fit_written(const WrittenTensor& written, const Ports& ports,
                                    std::size_t port) {
  const TensorSpec& spec = ports.specs[port];
  std::vector<HeldTensor> samples = fit_to_port(written, spec);
  // One line or column does not tell an output's free dimensions, so it is compared flat.
  const Shape& first = written.rows.front().shape;
  const bool is_flat =
      first.size() <= 1 && (written.rows.size() == samples.size() || element_count(first) == 1);
  if (ports.side == Side::kOutput && !spec.has_fixed_shape() && is_flat) {
    for (HeldTensor& sample : samples)
      sample = sample.reinterpreted(sample->type, {sample->count()});
  }
  return samples;
}

// A tensor with one sample serves every sample of the others.
std::vector<TensorList> samples_of_written(std::span<const NamedWrittenTensor> tensors,
                                           const Ports& ports, std::size_t own_port) {
  std::vector<std::vector<HeldTensor>> columns;
  std::size_t count = 1;
  for (const NamedWrittenTensor& written : tensors) {
    const std::size_t port = tensors.size() == 1 ? ports.find(written.name).value_or(own_port)
                                                 : ports.require(written.name);
    const std::size_t own =
        columns
            .emplace_back(in_context(ports.label(port),
                                     [&] { return fit_written(written.tensor, ports, port); }))
            .size();
    if (own > 1 && count > 1 && own != count)
      throw usage_error("{} has {} samples, but another has {}", ports.label(port), own, count);
    count = std::max(count, own);
  }
  std::vector<TensorList> samples(count);
  for (std::size_t sample = 0; sample < count; ++sample) {
    for (std::size_t i = 0; i < tensors.size(); ++i)
      samples[sample].push_back({tensors[i].name, columns[i][sample % columns[i].size()]});
  }
  return samples;
}

// The columns that are headed by a port's name. One such column of numbers among others does not
// count: under the headings x, y and z, an input named x takes all three.
std::vector<NamedWrittenTensor> columns_by_name(const CsvTable& table, const Ports& ports,
                                                Notices& notices) {
  const std::vector<std::string>& headings = table.likely_header().words;
  std::vector<NamedWrittenTensor> named;
  std::vector<std::size_t> columns;
  std::size_t others = 0;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    std::string name = headings[column];
    if (column == 0 && name.starts_with("# ")) name.erase(0, 2);
    if (!is_written_value(name) && ports.find(PortSelector{name})) {
      named.push_back({name});
      columns.push_back(column);
    } else if (!name.empty()) {
      ++others;
    }
  }
  if (named.empty() || named.size() > ports.size()) return {};
  const bool is_part = others > 0 || table.rows.back().words.size() > headings.size();
  if (is_part && named.size() == 1 &&
      ports.specs[ports.require(named.front().name)].type != ElementType::kString)
    return {};
  for (std::size_t i = 0; i < named.size(); ++i)
    named[i].tensor = column_of(table, columns[i], ports.specs[ports.require(named[i].name)]);
  if (others > 0)
    notices.note(fmt::format("a table's columns that name no {} were left out", ports.noun()));
  return named;
}

}  // namespace

std::vector<TensorList> samples_in_csv(std::string_view text, char usual_separator,
                                       const Ports& ports, std::size_t own_port, Notices& notices) {
  const TensorSpec& spec = ports.specs[own_port];
  CsvTable table = parse_csv(text, usual_separator, spec.type == ElementType::kString);
  std::vector<NamedWrittenTensor> tensors = columns_by_name(table, ports, notices);
  if (tensors.empty()) tensors.push_back({"", values_of(std::move(table), spec, notices)});
  return samples_of_written(tensors, ports, own_port);
}

std::vector<TensorList> samples_in_json(std::string_view text, const Ports& ports,
                                        std::size_t own_port) {
  const auto items =
      parse_json_tensors(text, [&](std::string_view key) { return ports.find(key).has_value(); });
  if (items.size() == 1) return samples_of_written(items.front(), ports, own_port);
  std::vector<TensorList> samples;
  for (const auto& item : items) {
    in_context(fmt::format("item {}", samples.size()), [&] {
      std::vector<TensorList> own = samples_of_written(item, ports, own_port);
      if (own.size() > 1)
        throw usage_error("it holds {} samples, where one is expected", own.size());
      samples.push_back(std::move(own.front()));
    });
  }
  return samples;
}

}  // namespace nnlap
