#include "host/attribution/rivalry.h"

#include <algorithm>
#include <set>

#include "host/attribution/kinship.h"

namespace nnlap {
namespace {

struct Stretch {
  std::string first_type;  // Of the matrix operator that begins it.
  std::vector<std::size_t> rows;
  double time = 0;
  double rival_time = 0;
  bool has_guesses = false;
  bool has_strays = false;  // Operators that the rival has no row for.
};

std::set<OperatorPlace> places_in(const Profile& profile) {
  std::set<OperatorPlace> places;
  for (const OperatorTime& row : profile.operators) {
    if (row.place) places.insert(*row.place);
  }
  return places;
}

class LagFinder {
 public:
  LagFinder(const Profile& profile, std::span<const double> times, const Profile& rival)
      : profile_(&profile), times_(times) {
    const std::set<OperatorPlace> rival_places = places_in(rival);
    stretches_[{}];
    for (const OperatorTime& row : profile.operators) {
      const bool multiplies = row.multiply_accumulates || WorkKind(row.type).is_matrix();
      if (row.place && multiplies && rival_places.contains(*row.place))
        stretches_[*row.place].first_type = row.type;
    }
    for (std::size_t i = 0; i < profile.operators.size(); ++i) {
      const OperatorTime& row = profile.operators[i];
      if (!row.place) continue;
      Stretch& stretch = stretch_of(row);
      stretch.rows.push_back(i);
      stretch.time += times[i];
      stretch.has_strays |= !rival_places.contains(*row.place);
    }
    add_rival(rival);
    for (const auto& [start, stretch] : stretches_) {
      if (stretch.has_guesses)
        leads_[stretch.first_type] += std::max(stretch.rival_time - stretch.time, 0.0);
    }
  }

  std::vector<Lag> find(double disturbance) const {
    std::map<std::string, std::vector<const Stretch*>> by_type;
    for (const auto& [start, stretch] : stretches_) {
      if (!stretch.rows.empty()) by_type[main_type_of(stretch)].push_back(&stretch);
    }
    std::vector<Lag> lags;
    for (const auto& [type, stretches] : by_type) {
      Lag lag = lag_in(stretches);
      lag.type = type;
      lag.time -= disturbance;
      if (lag.time >= std::max(kLeastTimeOfASpot, kSlowerAlone * lag.rival_time) &&
          lag.time - lag.rival_time >= kLeastLoss * profile_->run_time && lag.rival_time > 0)
        lags.push_back(std::move(lag));
    }
    return lags;
  }

 private:
  Stretch& stretch_of(const OperatorTime& row) {
    Stretch& stretch = std::prev(stretches_.upper_bound(*row.place))->second;
    stretch.has_guesses |= row.mapping == Mapping::kGuess;
    return stretch;
  }

  // A kernel that the rival inserted may serve the operator before it or the one after.
  void add_rival(const Profile& rival) {
    Stretch* last = nullptr;
    double inserted = 0;
    for (const OperatorTime& row : rival.operators) {
      if (row.place) {
        Stretch& stretch = stretch_of(row);
        stretch.rival_time += row.time + (&stretch != last ? inserted : 0);
        last = &stretch;
        inserted = 0;
      } else if (row.mapping == Mapping::kInserted) {
        inserted += row.time;
        if (last != nullptr) last->rival_time += row.time;
      } else {
        unmapped_time_ += row.time;
      }
    }
  }

  std::string main_type_of(const Stretch& stretch) const {
    std::map<std::string, double> times;
    for (const std::size_t row : stretch.rows) times[profile_->operators[row].type] += times_[row];
    return std::ranges::max_element(times, {}, &decltype(times)::value_type::second)->first;
  }

  Lag lag_in(std::span<const Stretch* const> stretches) const {
    Lag lag;
    std::set<std::string> guessed_types;
    bool has_strays = false;
    for (const Stretch* stretch : stretches) {
      if (stretch->time < kSlowerAlone * stretch->rival_time) continue;
      std::ranges::copy(stretch->rows, std::back_inserter(lag.rows));
      lag.time += stretch->time;
      lag.rival_time += stretch->rival_time;
      if (stretch->has_guesses) guessed_types.insert(stretch->first_type);
      has_strays |= stretch->has_strays;
    }
    // A guess may have swapped two operators of a type, and an unmapped kernel may be a stray's.
    for (const std::string& type : guessed_types) lag.rival_time += leads_.at(type);
    if (has_strays) lag.rival_time += unmapped_time_;
    return lag;
  }

  const Profile* profile_;
  std::span<const double> times_;
  std::map<OperatorPlace, Stretch> stretches_;  // By where each begins.
  // By first type: how much longer the rival takes in the guessed stretches in which it is slower.
  std::map<std::string, double> leads_;
  double unmapped_time_ = 0;  // The rival's.
};

}  // namespace

std::vector<Lag> find_lags(const Profile& profile, std::span<const double> times,
                           double disturbance, const Profile& rival) {
  return LagFinder(profile, times, rival).find(disturbance);
}

}  // namespace nnlap
