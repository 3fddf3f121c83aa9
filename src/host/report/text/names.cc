#include "host/report/text/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "host/report/text/width.h"

namespace nnlap {
namespace {

constexpr std::string_view kGap = "…";

// Each piece keeps the separator that ends it.
std::vector<std::string_view> split_after(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, std::min(text.find_first_of(separators), text.size() - 1) + 1));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

// The last `columns` of the text, with a gap for the rest.
std::string tail_of(std::string_view text, std::size_t columns) {
  if (display_width(text) <= columns) return std::string(text);
  return fmt::format("{}{}", kGap, end_within(text, std::max<std::size_t>(columns, 1) - 1));
}

class NameShortener {
 public:
  NameShortener(std::span<const std::string> names, std::size_t most) : most_(most) {
    std::unordered_map<std::string_view, std::size_t> seen;
    for (const std::string& name : names) {
      const auto [entry, added] = seen.try_emplace(name, names_.size());
      if (added) names_.push_back({name, pieces_of(name), display_width(name) <= most, name});
      places_.push_back(entry->second);
    }
  }

  std::vector<std::string> shorten() && {
    Group all;
    for (Name& name : names_) all.push_back(&name);
    const Census everywhere = census_of(all);
    for (Name* name : all) keep_rarest(*name, {}, everywhere);
    for (const Group& group : clashes()) {
      const Census nearby = census_of(group);
      for (Name* name : group) keep_rarest(*name, nearby, everywhere);
    }
    for (Group& group : clashes()) keep_differences(group);
    number_clashes();

    std::vector<std::string> labels;
    for (const std::size_t place : places_) labels.push_back(names_[place].label);
    return labels;
  }

 private:
  struct Piece {
    std::string_view text;
    std::size_t word;  // The same for equal pieces.
    std::size_t width;
    bool repeats;  // One that the name has before.
  };

  struct Name {
    std::string_view text;
    std::vector<Piece> pieces;
    bool fits;
    std::string label;
  };

  struct Word {
    std::size_t index;
    std::size_t width;
    std::optional<std::size_t> last_name;
  };

  using Group = std::vector<Name*>;
  using Census = std::unordered_map<std::size_t, std::size_t>;  // How many names have each word.

  // The parts of a path, and the words of a part that could not be shown whole.
  std::vector<Piece> pieces_of(std::string_view name) {
    std::vector<Piece> pieces;
    const auto add = [&](std::string_view text) {
      Word& word = word_of(text);
      const bool repeats = std::exchange(word.last_name, names_.size()) == names_.size();
      pieces.push_back({text, word.index, word.width, repeats});
    };
    for (const std::string_view part : split_after(name, "/;")) {
      if (word_of(part).width + 2 <= most_) {
        add(part);
      } else {
        std::ranges::for_each(split_after(part, "._-: "), add);
      }
    }
    return pieces;
  }

  Word& word_of(std::string_view text) {
    const auto [entry, added] = words_.try_emplace(text);
    if (added) entry->second = {words_.size(), display_width(text)};
    return entry->second;
  }

  static Census census_of(const Group& group) {
    Census census;
    for (const Name* name : group) {
      for (const Piece& piece : name->pieces) census[piece.word] += piece.repeats ? 0 : 1;
    }
    return census;
  }

  // Takes pieces while they fit, those that are rarest `nearby` first. Once one has not fitted,
  // only those next to a kept piece follow, so that the label does not fall into scraps.
  void keep_rarest(Name& name, const Census& nearby, const Census& everywhere) const {
    if (name.fits) return;
    const std::vector<Piece>& pieces = name.pieces;
    std::vector<std::tuple<bool, std::size_t, std::size_t, std::size_t>> ranks;
    for (const Piece& piece : pieces) {
      ranks.emplace_back(piece.repeats, nearby.empty() ? 0 : nearby.at(piece.word),
                         everywhere.at(piece.word), pieces.size() - 1 - ranks.size());
    }
    std::ranges::sort(ranks);

    std::vector<bool> kept(pieces.size());
    std::size_t width = 1;  // Of one gap for the whole name.
    bool is_crowded = false;
    for (const auto& rank : ranks) {
      const std::size_t i = pieces.size() - 1 - std::get<3>(rank);
      const bool is_first = i == 0;
      const bool is_last = i + 1 == pieces.size();
      const bool joins_left = !is_first && kept[i - 1];
      const bool joins_right = !is_last && kept[i + 1];
      const std::size_t gaps = (is_first || joins_left ? 0 : 1) + (is_last || joins_right ? 0 : 1);
      const std::size_t wider = width - 1 + gaps + pieces[i].width;
      is_crowded |= wider > most_;
      if (wider > most_ || (is_crowded && !joins_left && !joins_right && width > 1)) continue;
      kept[i] = true;
      width = wider;
    }
    name.label = width > 1 ? with_gaps(pieces, kept) : tail_of(name.text, most_);
  }

  static std::string with_gaps(std::span<const Piece> pieces, const std::vector<bool>& kept) {
    std::string label;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      if (kept[i]) {
        label += pieces[i].text;
      } else if (i == 0 || kept[i - 1]) {
        label += kGap;
      }
    }
    return label;
  }

  // For names that differ only within a long word: each shows what leads up to the place where it
  // parts from the name that is most like it, and a little more.
  void keep_differences(Group& group) const {
    std::ranges::sort(group, {}, &Name::text);
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (group[i]->fits) continue;
      const std::string_view text = group[i]->text;
      const auto shared_with = [&](std::size_t other) -> std::size_t {
        if (other >= group.size()) return 0;
        return std::ranges::mismatch(text, group[other]->text).in1 - text.begin();
      };
      std::size_t end = std::max(shared_with(i - 1), shared_with(i + 1)) + 1 + (most_ / 4);
      while (end < text.size() && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) ++end;
      group[i]->label = end >= text.size()
                            ? tail_of(text, most_)
                            : tail_of(fmt::format("{}{}", text.substr(0, end), kGap), most_);
    }
  }

  void number_clashes() {
    std::unordered_map<std::string, std::size_t> taken;
    for (const Name& name : names_) ++taken[name.label];
    std::size_t number = 0;
    for (const Group& group : clashes()) {
      for (Name* name : group) {
        const std::string stem = name->label;
        while (!name->fits && (name->label == stem || ++taken[name->label] > 1)) {
          const std::string mark = fmt::format("~{}", ++number);
          name->label = tail_of(stem, most_ - std::min(most_, mark.size())) + mark;
        }
      }
    }
  }

  // The groups of names that have one label.
  std::vector<Group> clashes() {
    std::unordered_map<std::string_view, std::size_t> places;
    std::vector<Group> groups;
    for (Name& name : names_) {
      const auto [entry, added] = places.try_emplace(name.label, groups.size());
      if (added) groups.emplace_back();
      groups[entry->second].push_back(&name);
    }
    std::erase_if(groups, [](const Group& group) { return group.size() == 1; });
    return groups;
  }

  std::size_t most_;
  std::vector<Name> names_;          // The distinct ones.
  std::vector<std::size_t> places_;  // Among those, of each name that was given.
  std::unordered_map<std::string_view, Word> words_;
};

}  // namespace

std::vector<std::string> shorten_names(std::span<const std::string> names, std::size_t most) {
  return NameShortener(names, most).shorten();
}

}  // namespace nnlap
