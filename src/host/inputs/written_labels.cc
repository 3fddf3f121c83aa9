#include "host/inputs/written_labels.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "host/inputs/label_table.h"

namespace nnlap {
namespace {

using LabelColumns = std::vector<const LabelColumn*>;

constexpr std::size_t kNoRow = SampleNames::kSeveral;

bool are_same_label(const std::string& one, const std::string& other) {
  return one == other || (whole_number_in(one) && whole_number_in(one) == whole_number_in(other));
}

// Whether each cell of one goes with one cell of the other, as a class's number does with its name.
bool tell_the_same(const LabelColumn& one, const LabelColumn& other) {
  if (one.is_numeric() && other.is_numeric())
    return std::ranges::equal(one.cells, other.cells, are_same_label);
  std::unordered_map<std::string_view, std::string_view> partners;
  for (std::size_t row = 0; row < one.cells.size(); ++row) {
    if (partners.emplace(one.cells[row], other.cells[row]).first->second != other.cells[row])
      return false;
  }
  return partners.size() == other.distinct_cells();
}

// Keeps those of which `holds` is true, if there are any.
void prefer(LabelColumns& columns, const auto& holds) {
  const auto fails = [&](const LabelColumn* column) { return !holds(*column); };
  if (!std::ranges::all_of(columns, fails)) std::erase_if(columns, fails);
}

bool names_files(const LabelColumn& column) {
  const std::string& cell = column.cells.back();
  return !column.is_numeric() && (without_extension(cell) != cell || contains(cell, "\\"));
}

const LabelColumn& choose_labels(const LabelTable& table) {
  LabelColumns columns;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (i != table.name_column && !table.columns[i].is_index) columns.push_back(&table.columns[i]);
  }
  if (columns.empty()) throw usage_error("it names the samples, but has no labels beside them");
  prefer(columns, std::mem_fn(&LabelColumn::is_headed_as_labels));
  prefer(columns, [&](const LabelColumn& column) {
    const bool is_counter = &column == table.columns.data() && column.counts_rows();
    const bool is_constant = !column.is_numeric() && column.distinct_cells() == 1;
    return !is_counter && !is_constant && !column.is_headed_as_names() && !names_files(column);
  });
  const LabelColumns rivals = columns;
  prefer(columns, std::mem_fn(&LabelColumn::is_numeric));
  for (const LabelColumn* rival : rivals) {
    if (tell_the_same(*columns.front(), *rival)) continue;
    throw usage_error("line {}: either '{}' or '{}' could be the label", table.lines.back(),
                      columns.front()->cells.back(), rival->cells.back())
        .with_hint(
            "put the heading `label` above one column, and no heading like it above another");
  }
  return *columns.front();
}

// Models come with a labels.txt that lists their classes.
void refuse_list_of_classes(const LabelTable& table, const LabelledSamples& samples) {
  const auto is_of_names = [&](const LabelColumn& column) {
    return !column.is_numeric() && column.distinct_cells() * 10 > column.cells.size() * 9;
  };
  const auto is_of_labels = [&](const LabelColumn& column) {
    return column.is_numeric() ? !column.counts_rows() : names_files(column);
  };
  const bool names_samples = table.name_column && !table.columns[*table.name_column].is_numeric();
  if (names_samples || std::abs(std::ssize(table.lines) - samples.classes) > 1 ||
      std::ranges::none_of(table.columns, is_of_names) ||
      std::ranges::any_of(table.columns, is_of_labels))
    return;
  throw usage_error("this is a list of the names of {} classes, and not a label for each sample",
                    table.lines.size())
      .with_hint(
          "give a file with each sample's class, or sort the samples into a folder for each "
          "class and give --labels folders");
}

// Rows that have keys of their own may be in any order, so their order must not be trusted.
void refuse_unmatched_keys(const LabelTable& table, const LabelledSamples& samples) {
  for (const LabelColumn& column : table.columns) {
    if (samples.are_rows || column.is_headed_as_labels()) continue;
    const bool is_key = column.is_index || column.is_headed_as_names() ||
                        (table.has_header && table.columns.size() > 1 &&
                         column.distinct_cells() == column.cells.size());
    if (!names_files(column) && (!is_key || column.counts_rows())) continue;
    throw usage_error("none of its rows names a sample: line {} has '{}', and a sample is '{}'",
                      table.lines.front(), column.cells.front(), samples.names.front())
        .with_hint("give each row its file's name, or keep only the labels, in the samples' order");
  }
}

void require_count(std::int64_t labels, const LabelledSamples& samples, bool may_have_header) {
  const std::int64_t count = std::ssize(samples.names);
  if (labels == count) return;
  throw usage_error("it has {}, but there {} {}", count_of(labels, "label"),
                    count == 1 ? "is" : "are", count_of(count, "sample"))
      .with_hint(may_have_header && labels == count + 1
                     ? "if its first line is a header, write `label` there"
                     : "give one label for each sample, or put each file's name before its label");
}

void pair_by_order(WrittenLabels& labels, const LabelledSamples& samples, Notices& notices) {
  labels.of_sample.resize(samples.names.size());
  std::iota(labels.of_sample.begin(), labels.of_sample.end(), 0);
  const auto later = std::ranges::is_sorted_until(samples.names);
  if (samples.are_rows || later == samples.names.end()) return;
  notices.note(fmt::format("the labels were taken in the samples' natural order, with {} before {}",
                           *std::prev(later), *later));
}

void require_every_row(const WrittenLabels& labels, const LabelledSamples& samples) {
  const auto missing = std::ranges::find(labels.of_sample, kNoRow);
  if (missing == labels.of_sample.end()) return;
  const std::ptrdiff_t others = std::ranges::count(labels.of_sample, kNoRow) - 1;
  throw usage_error("it has no row for {}{}", samples.names[missing - labels.of_sample.begin()],
                    others == 0 ? "" : ", nor for " + count_of(others, "other sample"));
}

// A name with the sample's own extension outranks one with another.
void pair_by_name(WrittenLabels& labels, const LabelColumn& written, const SampleNames& names,
                  const LabelledSamples& samples) {
  labels.of_sample.assign(samples.names.size(), kNoRow);
  std::vector<bool> is_exact(samples.names.size());
  for (const bool exact : {true, false}) {
    for (std::size_t row = 0; row < written.cells.size(); ++row) {
      const std::string& name = written.cells[row];
      const auto match = names.find(name);
      if (!match || match->has_extension != exact) continue;
      const WrittenLabels::Label& label = labels.all[row];
      if (match->sample == SampleNames::kSeveral) {
        throw usage_error("line {}: several samples are named '{}'", label.place, name)
            .with_hint("write each name with its folder and its extension");
      }
      if (exact) is_exact[match->sample] = true;
      if (!exact && is_exact[match->sample] && without_extension(name) != name) continue;
      const std::size_t earlier = std::exchange(labels.of_sample[match->sample], row);
      if (earlier == kNoRow || are_same_label(labels.all[earlier].word, label.word)) continue;
      throw usage_error("lines {} and {} give {} different labels, '{}' and '{}'",
                        labels.all[earlier].place, label.place, samples.names[match->sample],
                        labels.all[earlier].word, label.word);
    }
  }
  require_every_row(labels, samples);
}

// A header in words that nnlap does not know would count as a class.
void drop_unknown_header(LabelTable& table, const LabelColumn& labels, const SampleNames& names,
                         const LabelledSamples& samples) {
  if (table.has_header || table.lines.size() < 2 || labels.is_numeric() ||
      std::ranges::count(labels.cells, labels.cells.front()) > 1)
    return;
  if (table.name_column) {
    const std::string& name = table.columns[*table.name_column].cells.front();
    if (names.find(name) || name.find_first_of("0123456789.") != std::string::npos) return;
  } else if (table.lines.size() != samples.names.size() + 1) {
    return;
  }
  table.lines.erase(table.lines.begin());
  for (LabelColumn& column : table.columns) column.cells.erase(column.cells.begin());
}

// All the labels on one line, as a list is printed.
void turn_lone_row(LabelTable& table, const LabelledSamples& samples) {
  if (table.lines.size() != 1 || samples.names.size() == 1) return;
  LabelColumn labels;
  for (const LabelColumn& column : table.columns) labels.cells.push_back(column.cells.front());
  if (!labels.is_numeric() || names_files(table.columns.front())) return;
  table = {std::vector(labels.cells.size(), table.lines.front()), {labels}};
}

void require_words(const WrittenLabels& labels) {
  for (const std::size_t row : labels.of_sample) {
    if (labels.all[row].word.empty())
      throw usage_error("{} {} has no label", labels.place_noun, labels.all[row].place);
  }
}

}  // namespace

WrittenLabels labels_in_text(std::string_view text, const LabelledSamples& samples,
                             Notices& notices) {
  if (trim(text).starts_with('{') || trim(text).starts_with('[')) {
    throw usage_error("this is JSON or a printed list, and not a table")
        .with_hint("save one label on each line, a CSV of names and labels, or a .npy");
  }
  const SampleNames names(samples.names);
  LabelTable table = parse_label_table(text, samples.are_rows ? nullptr : &names);
  turn_lone_row(table, samples);
  refuse_list_of_classes(table, samples);
  if (!table.name_column) refuse_unmatched_keys(table, samples);
  const LabelColumn& column = choose_labels(table);
  drop_unknown_header(table, column, names, samples);

  WrittenLabels labels{.are_numbers = column.is_numeric()};
  for (std::size_t row = 0; row < table.lines.size(); ++row)
    labels.all.push_back({column.cells[row], table.lines[row]});
  if (table.name_column) {
    pair_by_name(labels, table.columns[*table.name_column], names, samples);
  } else {
    require_count(std::ssize(labels.all), samples, !table.has_header);
    pair_by_order(labels, samples, notices);
  }
  require_words(labels);
  return labels;
}

WrittenLabels labels_in_array(const TensorView& array, const LabelledSamples& samples,
                              Notices& notices) {
  if (std::ranges::count_if(array.shape, [](std::int64_t size) { return size != 1; }) > 1) {
    throw usage_error("it has the shape {}, and not one label for each sample",
                      format_shape(array.shape))
        .with_hint("if they are one-hot, save array.argmax(-1)");
  }
  require_count(array.count(), samples, false);
  WrittenLabels labels{.are_numbers = array.type != ElementType::kString, .place_noun = "item"};
  if (labels.are_numbers) {
    for (std::int64_t i = 0; i < array.count(); ++i) {
      labels.all.push_back(
          {fmt::format("{}", static_cast<double>(number_at(array, i))), labels.all.size()});
    }
  } else {
    for (const std::string_view word : array.strings())
      labels.all.push_back({std::string(word), labels.all.size()});
  }
  pair_by_order(labels, samples, notices);
  require_words(labels);
  return labels;
}

}  // namespace nnlap
