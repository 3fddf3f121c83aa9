#include "host/planner/settings.h"

#include "core/plan/litert_interpreter.h"
#include "core/plan/tunables.h"

namespace nnlap {
namespace {

std::vector<std::size_t> find_contenders(const Field& field, double leader_cost) {
  std::vector<std::size_t> contenders;
  std::set<std::string> families;
  for (const std::size_t index : field.by_cost()) {
    const BackendSpec& backend = field[index].description.backend;
    if (field.is_single(index) && !field.has_wrong_kin(index) && backend.settings.empty() &&
        *field.cost(index) <= kCloseBehind * leader_cost &&
        families.insert(family_of(backend).text()).second)
      contenders.push_back(index);
  }
  return contenders;
}

}  // namespace

std::vector<SettingTrial> try_settings(Field& field, Nanoseconds afterwards) {
  const double leader_cost = *field.cost(*field.leader());
  std::vector<SettingTrial> trials;
  for (const std::size_t index : find_contenders(field, leader_cost)) {
    const BackendSpec plain = field[index].description.backend;
    SettingTrial best{plain, *field.cost(index) / leader_cost};
    const auto attempt = [&](const BackendSpec& backend) {
      const Placement whole = field.whole_on(backend);
      const auto cost = field.meter().measure(whole, afterwards + field.time_to_confirm(whole));
      if (!cost) return;
      trials.push_back({backend, cost->time / leader_cost});
      if (trials.back().ratio < kSettingAhead * best.ratio) best = trials.back();
    };
    for (const Tunable& tunable : tunables()) {
      if (tunable.backend != plain.name() || (tunable.needs_threads && plain.thread_count() == 1))
        continue;
      BackendSpec backend = best.backend;
      backend.settings[std::string(tunable.key)] = tunable.value;
      attempt(backend);
    }
    if (field[index].is_unasked && has_interpreter_twin(plain)) attempt(interpreter_twin(plain));
  }
  return trials;
}

}  // namespace nnlap
