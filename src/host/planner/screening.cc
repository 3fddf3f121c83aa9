#include "host/planner/screening.h"

#include "core/plan/litert_interpreter.h"

namespace nnlap {
namespace {

constexpr double kScreenedBy = 0.45;  // Of the budget.

// A family that is this many times slower than the best, even if it used more threads perfectly,
// has no more of its members timed.
constexpr double kHopeless = 3;

// The members of one family, with the most threads first.
using Family = std::vector<std::size_t>;

bool has_reference_kernels(const BackendSpec& backend) {
  const auto kernels = backend.settings.find(kKernelsKey);
  return backend.engine == kLiteRt &&
         (kernels != backend.settings.end() ? kernels->second : backend.variant) ==
             kLiteRtKernels.back();
}

class Screening {
 public:
  explicit Screening(Field& field) : field_(&field) {}

  void run() {
    std::vector<Family> families = find_families();
    for (const Family& family : families) {
      consider(most_like_the_best(family), family);
    }
    if (field_->request().may_lower_precision && field_->request().comparison.backends.empty())
      add_lower_precisions(families);
    std::ranges::stable_sort(families, {}, [&](const Family& each) { return least_cost(each); });
    for (const Family& family : families) time_the_rest_of(family);
  }

 private:
  const BackendSpec& backend_of(std::size_t index) const {
    return (*field_)[index].description.backend;
  }

  // Each engine's first variant comes before any engine's second.
  std::vector<Family> find_families() const {
    std::vector<Family> families;
    std::map<std::size_t, int> ranks;  // By first member.
    std::map<std::string, int> variants;
    for (std::size_t index = 0; index < field_->size(); ++index) {
      if (!field_->is_single(index)) continue;
      const auto known = std::ranges::find(
          families, family_of(backend_of(index)),
          [&](const Family& family) { return family_of(backend_of(family.front())); });
      if (known == families.end()) ranks[index] = variants[backend_of(index).engine]++;
      (known == families.end() ? families.emplace_back() : *known).push_back(index);
    }
    std::ranges::stable_sort(families, {}, [&](const Family& each) { return ranks[each.front()]; });
    for (Family& family : families) {
      std::ranges::stable_sort(family, std::greater(),
                               [&](std::size_t index) { return backend_of(index).thread_count(); });
    }
    return families;
  }

  double least_cost(const Family& family) const {
    double least = std::numeric_limits<double>::infinity();
    for (const std::size_t index : family)
      least = std::min(least, field_->cost(index).value_or(least));
    return least;
  }

  std::size_t most_like_the_best(const Family& family) const {
    if (field_->by_cost().empty()) return family.front();
    const BackendSpec& best = backend_of(field_->by_cost().front());
    return std::ranges::min(family, {}, [&](std::size_t index) {
      return std::pair(backend_of(index).cpus != best.cpus,
                       std::abs(backend_of(index).thread_count() - best.thread_count()));
    });
  }

  void add_lower_precisions(std::vector<Family>& families) {
    const auto is_lowered = [&](const Family& family) {
      return is_lower_precision(backend_of(family.front()));
    };
    if (!field_->setup().behaviour.float_type || std::ranges::any_of(families, is_lowered)) return;
    for (const Family& family : std::vector(families)) {
      if (field_->by_cost().empty() ||
          least_cost(family) > kHopeless * *field_->cost(field_->by_cost().front()))
        continue;
      for (const ElementType precision : {ElementType::kF16, ElementType::kBF16}) {
        Family lowered;
        for (const std::size_t index : family) {
          BackendSpec backend = backend_of(index);
          backend.precision = precision;
          (*field_)[lowered.emplace_back(field_->enter(Placement::whole(backend)))].is_unasked =
              true;
        }
        const std::size_t first = most_like_the_best(lowered);
        consider(first, lowered);
        if ((*field_)[first].error) {
          field_->leave_out(first, "");  // Most have no such precision.
        } else {
          families.push_back(std::move(lowered));
        }
      }
    }
  }

  void time_the_rest_of(const Family& family) {
    for (const std::size_t index : family) consider(index, family);
  }

  void consider(std::size_t index, const Family& family) {
    if (field_->cost(index) || (*field_)[index].error) return;
    if (const auto reason = why_not(index, family)) {
      field_->leave_out(index, *reason);
    } else {
      field_->time(index);
    }
  }

  // An empty reason is not worth telling.
  std::optional<std::string> why_not(std::size_t index, const Family& family) const {
    const std::vector<std::size_t> timed = field_->by_cost();
    if (timed.empty() || !field_->request().exec_time_out.empty()) return std::nullopt;
    if ((*field_)[index].is_unasked) {
      if (has_reference_kernels(backend_of(index))) return "";
      if (auto reason = why_hopeless(index, family)) return reason;
    }
    if (field_->expenses().of_trial(field_->placement_of(index)) <
        field_->budget().left_until(kScreenedBy))
      return std::nullopt;
    return "the budget was short";
  }

  // The least cost on as many threads or more: too many can slow every engine alike.
  double best_on(int threads) const {
    for (const std::size_t index : field_->by_cost()) {
      if (backend_of(index).thread_count() >= threads) return *field_->cost(index);
    }
    return std::numeric_limits<double>::infinity();
  }

  std::optional<std::string> why_hopeless(std::size_t index, const Family& family) const {
    const int threads = backend_of(index).thread_count();
    std::optional<std::string> reason;
    for (const std::size_t sibling : family) {
      if (!field_->is_in_the_running(sibling) && !reason) reason = "";
      if (!field_->cost(sibling) || !field_->is_in_the_running(sibling)) continue;
      const int own = backend_of(sibling).thread_count();
      const bool may_scale = field_->request().goal == Goal::kLatency && threads > own;
      const double scaled = *field_->cost(sibling) * (may_scale ? own : threads) / threads;
      if (scaled <= kHopeless * best_on(own)) return std::nullopt;
      reason = fmt::format("{} is far behind", backend_of(sibling).text());
    }
    return reason;
  }

  Field* field_;
};

}  // namespace

// Those that were left out may have lost to one that then failed its check.
std::optional<std::size_t> screen_singles(Field& field) {
  while (true) {
    Screening(field).run();
    const std::vector<std::size_t> timed = field.by_cost();
    const std::optional<std::size_t> leader = field.find_leader();
    if (timed.empty() || field.is_in_the_running(timed.front())) return leader;
  }
}

}  // namespace nnlap
