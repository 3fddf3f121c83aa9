#include "host/history/nights.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// The first date in the text that is written as in 2027-01-31, or nothing.
std::string day_in(std::string_view text) {
  constexpr std::string_view kForm = "0000-00-00";
  const auto fits = [](char letter, char wanted) {
    return wanted == '0' ? letter >= '0' && letter <= '9' : letter == wanted;
  };
  const auto found = std::ranges::search(text, kForm, fits);
  return {found.begin(), found.end()};
}

std::string date_of(const Findings& document) {
  return document.invocation ? document.invocation->date : "";
}

// Each origin's suite, or else its file, from the deepest folder that holds them all.
std::vector<fs::path> places_of(std::span<const DocumentOrigin> origins) {
  const fs::path here = fs::current_path();
  std::vector<std::string> places;
  for (const auto& [file, suite] : origins) {
    std::string& place =
        places.emplace_back((here / (suite.empty() ? file : suite)).lexically_normal());
    if (place.ends_with('/')) place.pop_back();
  }
  const auto [first, last] = std::ranges::minmax(places);
  const std::string shared(first.begin(), std::ranges::mismatch(first, last).in1);
  const std::size_t start = shared.rfind('/') + 1;
  std::vector<fs::path> within;
  for (const std::string& place : places) within.emplace_back(place.substr(start));
  return within;
}

struct NightInTheMaking {
  std::string name;
  std::vector<const Findings*> documents;
  std::string began;  // The earliest date of its documents.
  std::string day;
  std::vector<NamedResult> cells;
};

// `names` has the night of each document.
std::vector<NightInTheMaking> gather_nights(std::span<const Findings> documents,
                                            std::span<const std::string> names) {
  std::vector<NightInTheMaking> nights;
  std::map<std::string_view, std::size_t> by_name;
  for (std::size_t i = 0; i < documents.size(); ++i) {
    const auto [entry, is_new] = by_name.try_emplace(names[i], nights.size());
    if (is_new) nights.push_back({names[i]});
    NightInTheMaking& night = nights[entry->second];
    night.documents.push_back(&documents[i]);
    const std::string date = date_of(documents[i]);
    if (!date.empty() && (night.began.empty() || date < night.began)) night.began = date;
  }
  if (nights.size() < kFewestNights) return {};
  for (NightInTheMaking& night : nights) {
    night.day = day_in(night.name + " " + night.began);
    // Each night is named on its own, as each side of a diff is, since paths may differ by night.
    night.cells = cells_of(name_results(night.documents));
  }
  return nights;
}

// A night with no date, as when every cell died, stays behind the one that it was given after.
std::vector<const NightInTheMaking*> in_order(std::span<const NightInTheMaking> nights) {
  std::vector<std::tuple<std::string, std::string, const NightInTheMaking*>> dated;
  for (const NightInTheMaking& night : nights) {
    if (night.day.empty() && !dated.empty()) {
      dated.emplace_back(std::get<0>(dated.back()), std::get<1>(dated.back()), &night);
    } else {
      dated.emplace_back(night.day, night.began, &night);
    }
  }
  std::ranges::sort(dated);
  std::vector<const NightInTheMaking*> ordered;
  for (const auto& [day, began, night] : dated) ordered.push_back(night);
  return ordered;
}

// Whether the two have only their file's name in common, as tiny/model.onnx and large/model.onnx
// do. A name that the user or a suite gave says that they are one model.
bool are_namesakes(const CellName& cell, const ModelRecord& a, const ModelRecord& b) {
  return a.path != b.path && a.hash != b.hash &&
         cell.model.starts_with(fs::path(a.path).filename().string());
}

bool is_a_history(std::span<const NightInTheMaking> nights) {
  struct Seen {
    const NightInTheMaking* last = nullptr;
    const ModelRecord* model = nullptr;  // The last that has a hash.
    bool is_one_model = true;
    std::size_t nights = 0;
    std::size_t results = 0;
  };
  std::map<CellName, Seen> cells;
  for (const NightInTheMaking* night : in_order(nights)) {
    for (const NamedResult& named : night->cells) {
      Seen& seen = cells[named.cell];
      if (std::exchange(seen.last, night) != night) ++seen.nights;
      ++seen.results;
      const ModelRecord& model = named.result->model;
      if (model.hash.empty()) continue;
      const ModelRecord* const before = std::exchange(seen.model, &model);
      if (before != nullptr && are_namesakes(named.cell, *before, model)) seen.is_one_model = false;
    }
  }
  std::size_t recurring = 0;
  std::size_t others = 0;
  for (const auto& [cell, seen] : cells)
    (seen.is_one_model && seen.nights >= kFewestNights ? recurring : others) += seen.results;
  return recurring > others;
}

// As a month's folder does. `days` has the day of each of `documents`.
bool holds_a_cell_on_several_days(const NightInTheMaking& folder,
                                  std::span<const Findings> documents,
                                  std::span<const std::string> days) {
  std::map<CellName, std::string_view> first_days;
  return std::ranges::any_of(folder.cells, [&](const NamedResult& named) {
    const std::string& day = days[named.document - documents.data()];
    return first_days.try_emplace(named.cell, day).first->second != day;
  });
}

}  // namespace

std::vector<Night> sort_into_nights(const StoredResults& stored) {
  const auto& [documents, origins] = stored;
  if (documents.size() < kFewestNights) return {};
  const std::vector<fs::path> places = places_of(origins);
  std::vector<std::string> by_folder;
  std::vector<std::string> by_day;
  for (std::size_t i = 0; i < documents.size(); ++i) {
    const fs::path& place = places[i];
    const bool is_of_suite = !origins[i].suite.empty();
    by_day.push_back(is_of_suite ? place.string()
                                 : day_in(place.string() + " " + date_of(documents[i])));
    by_folder.push_back(is_of_suite || !place.has_parent_path() ? by_day.back()
                                                                : place.begin()->string());
  }
  std::vector<NightInTheMaking> gathered = gather_nights(documents, by_folder);
  const bool folders_will_do = is_a_history(gathered);
  // The folders may be the models' or the months', each with a file for every night.
  if (!folders_will_do || std::ranges::any_of(gathered, [&](const NightInTheMaking& folder) {
        return holds_a_cell_on_several_days(folder, documents, by_day);
      })) {
    std::vector<NightInTheMaking> days = gather_nights(documents, by_day);
    // Of many rounds a day, one may run past midnight. Days would then be the coarser.
    if (is_a_history(days) && (!folders_will_do || days.size() > gathered.size())) {
      gathered = std::move(days);
    } else if (!folders_will_do) {
      return {};
    }
  }

  std::vector<Night> nights;
  for (const NightInTheMaking* each : in_order(gathered)) {
    Night& night = nights.emplace_back(each->name.empty() ? "undated" : each->name, each->day,
                                       sides_of(each->cells));
    for (const CellSide& side : night.cells) {
      const auto& [file, suite] = origins[&side.document() - documents.data()];
      night.folders.push_back(suite.empty() ? "" : file.parent_path().filename());
    }
  }
  return nights;
}

}  // namespace nnlap
