#include "host/inputs/classes.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "host/inputs/label_table.h"
#include "host/tensor_files/natural_order.h"

namespace nnlap {
namespace {

// Its order is that of code points, as in Python's sorted(), which torchvision and Keras use.
using ClassNames = std::set<std::string>;
using ClassByName = std::map<std::string, std::int64_t>;

// Of a model that gives a class and not scores, or whose outputs the user's program judges.
constexpr std::int64_t kUnknownClasses = std::numeric_limits<std::int32_t>::max();

// TensorFlow's ImageNet models put a background class before the thousand.
constexpr std::int64_t kImageNetClasses = 1000;
constexpr std::int64_t kWithBackground = kImageNetClasses + 1;
constexpr std::string_view kBackgroundNote =
    "the model has 1001 scores, so the first was taken for the background, and each label for the "
    "score after it";

bool count_fits(std::size_t names, std::int64_t classes) {
  return classes == kUnknownClasses || std::cmp_equal(names, classes) ||
         (std::cmp_equal(names, kImageNetClasses) && classes == kWithBackground);
}

// What to add to numbers from `least` to `most`. No sample is of the background, so a 0 is a class.
std::int64_t background_shift(std::int64_t least, std::int64_t most, std::int64_t classes,
                              Notices& notices) {
  if (classes != kWithBackground || most >= kImageNetClasses) return 0;
  notices.note(std::string(least == 0 ? kBackgroundNote
                                      : "the model has 1001 scores and no label is 0, so the "
                                        "labels were taken to count its background as class 0"));
  return least == 0 ? 1 : 0;
}

Error past_last_class(std::string_view what, std::int64_t least, std::int64_t most,
                      std::int64_t classes) {
  return usage_error("{} is not among the model's classes, which are 0 to {}", what, classes - 1)
      .with_hint(least >= 1 && most == classes ? "they seem to count from 1; subtract 1 from each"
                                               : "");
}

// Where people would sort the names otherwise than Python does.
void note_surprising_order(const ClassNames& names, Notices& notices) {
  const auto pair = std::ranges::adjacent_find(names, [](const auto& first, const auto& second) {
    return naturally_before(lowercase(second), lowercase(first));
  });
  if (pair == names.end()) return;
  notices.note(
      fmt::format("the classes were sorted as torchvision and Keras do, with '{}' before '{}'",
                  *pair, *std::next(pair)));
}

void refuse_two_spellings(const ClassNames& names) {
  std::map<std::string, std::string> spellings;
  for (const std::string& name : names) {
    const auto [entry, is_new] = spellings.emplace(lowercase(name), name);
    // Where letters are the classes, their case tells them apart.
    if (!is_new && name.size() > 1)
      throw usage_error("'{}' and '{}' may be one class or two", entry->second, name)
          .with_hint("spell each class in one way");
  }
}

ClassByName by_alphabet(const ClassNames& names, std::int64_t classes, Notices& notices) {
  std::int64_t next = classes == kUnknownClasses ? 0 : classes - std::ssize(names);
  if (next != 0) notices.note(std::string(kBackgroundNote));
  if (classes == kUnknownClasses) {
    notices.note(
        fmt::format("the model does not say how many classes it has, so the {} that the "
                    "labels name were taken to be all",
                    names.size()));
  }
  note_surprising_order(names, notices);
  ClassByName places;
  for (const std::string& name : names) places.emplace(name, next++);
  return places;
}

std::string describe_names(const ClassNames& names) {
  return names.size() == 1 ? fmt::format("'{}'", *names.begin())
                           : fmt::format("'{}' to '{}'", *names.begin(), *names.rbegin());
}

std::vector<std::int32_t> classes_of_numbers(const WrittenLabels& labels, std::int64_t classes,
                                             Notices& notices) {
  std::int64_t least = classes;
  std::int64_t most = 0;
  for (const auto& label : labels.all) {
    const std::int64_t number = whole_number_in(label.word).value_or(-1);
    if (number >= 0) least = std::min(least, number);
    most = std::max(most, number);
  }
  const auto refusal = [&](const WrittenLabels::Label& label) {
    return past_last_class(
        fmt::format("{} {}: the label '{}'", labels.place_noun, label.place, label.word), least,
        most, classes);
  };
  // Even the row of an absent file shows that the labels are not the model's.
  for (const auto& label : labels.all) {
    if (whole_number_in(label.word).value_or(0) >= classes) throw refusal(label);
  }
  const std::int64_t shift = background_shift(least, most, classes, notices);
  std::vector<std::int32_t> found;
  for (const std::size_t row : labels.of_sample) {
    const std::int64_t number = whole_number_in(labels.all[row].word).value_or(-1);
    if (number < 0) throw refusal(labels.all[row]);
    found.push_back(static_cast<std::int32_t>(number + shift));
  }
  return found;
}

// Nothing unless every name is a whole number.
std::optional<ClassByName> numbers_of(const ClassNames& names) {
  ClassByName numbers;
  for (const std::string& name : names) {
    const std::optional<std::int64_t> number = parse_integer(name);
    if (!number || *number < 0) return std::nullopt;
    numbers.emplace(name, *number);
  }
  return numbers;
}

ClassByName by_number(ClassByName numbers, const ClassNames& names, std::int64_t classes,
                      Notices& notices) {
  std::vector<std::int64_t> values;
  for (const auto& [name, number] : numbers) values.push_back(number);
  const auto [least, most] = std::ranges::minmax(values);
  const bool orders_agree = std::ranges::is_sorted(values);
  if (most >= classes) {
    // Folders 1 to 5 for five classes can be meant in only one way.
    if (orders_agree && count_fits(names.size(), classes))
      return by_alphabet(names, classes, notices);
    throw past_last_class(fmt::format("the folder {}", most), least, most, classes);
  }
  if (!orders_agree) {
    notices.note(
        "each folder's number was taken as its class, and not its place in alphabetical "
        "order, where 10 comes before 2");
  }
  const std::int64_t shift = background_shift(least, most, classes, notices);
  for (auto& [name, number] : numbers) number += shift;
  return numbers;
}

// Two such folders would pass for the classes of a model that has two.
void refuse_splits(const ClassNames& folders) {
  const auto is_split = [](const std::string& name) {
    return std::ranges::count(tokens("train training val valid validation dev test testing"),
                              lowercase(name)) != 0;
  };
  if (!std::ranges::all_of(folders, is_split)) return;
  throw usage_error("the subfolders, {}, are parts of a dataset and not classes",
                    describe_names(folders))
      .with_hint("give one of them to --input");
}

ClassByName by_folder(const ClassNames& filled, const ClassNames& all, std::int64_t classes,
                      Notices& notices) {
  if (auto numbers = numbers_of(filled))
    return by_number(*std::move(numbers), filled, classes, notices);
  refuse_splits(filled);
  refuse_two_spellings(filled);
  const ClassNames& counted = count_fits(all.size(), classes) ? all : filled;
  if (!count_fits(counted.size(), classes)) {
    throw usage_error("the samples lie in {}, {}, but the model has {} classes",
                      count_of(std::ssize(filled), "folder"), describe_names(filled), classes)
        .with_hint(std::ssize(all) < classes
                       ? "name each folder by its class's number, add an empty folder for each "
                         "missing class, or give a file of labels"
                       : "keep one folder for each class, or give a file of labels");
  }
  const auto empty =
      std::ranges::find_if(all, [&](const std::string& name) { return !filled.contains(name); });
  if (empty != all.end()) {
    notices.note(fmt::format("folders with no samples, such as '{}', were {}counted as classes",
                             *empty, &counted == &all ? "" : "not "));
  }
  return by_alphabet(counted, classes, notices);
}

}  // namespace

std::vector<std::int32_t> classes_of_written(const WrittenLabels& labels, std::int64_t classes,
                                             Notices& notices) {
  if (labels.are_numbers) return classes_of_numbers(labels, classes, notices);
  ClassNames names;
  for (const auto& label : labels.all) {
    if (!label.word.empty()) names.insert(label.word);
  }
  refuse_two_spellings(names);
  if (!count_fits(names.size(), classes)) {
    throw usage_error("its labels have {}, {}, but the model has {} classes",
                      count_of(std::ssize(names), "name"), describe_names(names), classes)
        .with_hint("give each class's number in place of its name");
  }
  notices.note(
      fmt::format("the classes were taken in alphabetical order, {}", describe_names(names)));
  const ClassByName places = by_alphabet(names, classes, notices);
  std::vector<std::int32_t> found;
  for (const std::size_t row : labels.of_sample)
    found.push_back(static_cast<std::int32_t>(places.at(labels.all[row].word)));
  return found;
}

std::vector<std::int32_t> classes_of_folders(std::span<const std::string> names,
                                             std::span<const std::string> folders,
                                             std::int64_t classes, Notices& notices) {
  const auto folder_of = [](const std::string& name) { return name.substr(0, name.find('/')); };
  ClassNames filled;
  for (const std::string& name : names) {
    if (!contains(name, "/")) {
      throw usage_error("the sample '{}' is not in a class's folder", name)
          .with_hint(
              "give --input a folder that has only a subfolder for each class, or give a "
              "file of labels");
    }
    filled.insert(folder_of(name));
  }
  ClassNames all = filled;
  all.insert(folders.begin(), folders.end());
  const ClassByName places = by_folder(filled, all, classes, notices);
  std::vector<std::int32_t> found;
  for (const std::string& name : names)
    found.push_back(static_cast<std::int32_t>(places.at(folder_of(name))));
  return found;
}

}  // namespace nnlap
