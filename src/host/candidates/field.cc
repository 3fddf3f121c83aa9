#include "host/candidates/field.h"

#include <filesystem>
#include <set>

#include "host/inputs/counterparts.h"
#include "host/verify/examiner.h"
#include "host/verify/output_uses.h"
#include "host/workload/backend_choice.h"
#include "host/workload/failure.h"
#include "host/workload/placing/arrange.h"

namespace nnlap {
namespace {

bool is_reference_itself(const Entrant& entrant, const Reference& reference) {
  BackendSpec spec = entrant.result.backend.sole_spec();
  spec.cpus = reference.backend.cpus;
  if (!reference.backend.threads && spec.thread_count() == 1) spec.threads.reset();
  return reference.setup == &entrant.setup() && spec == reference.backend;
}

}  // namespace

bool is_lower_precision(const BackendSpec& backend) {
  return backend.precision.value_or(ElementType::kF32) != ElementType::kF32;
}

bool lowers_precision(const Result& result) {
  return is_lower_precision(result.backend.spec) ||
         (result.backend.plan && std::ranges::any_of(result.backend.plan->segments,
                                                     is_lower_precision, &SegmentRecord::backend));
}

void Entrant::attempt(const std::function<void()>& body) {
  if (has_failed()) return;
  try {
    body();
  } catch (const Error& error) {
    result.fail(course->setup ? explain_failure(error, setup(), result) : error);
    lane.reset();
  }
}

Field::Field(const ComparisonRequest& request, Purpose purpose)
    : request_(&request),
      purpose_(purpose),
      runner_(request.common.runner, *request.common.observer) {
  for (const BackendSpec& backend : request.backends) validate_backend(runner_, backend);
  for (const std::string& path : request.models) enter_model(path);
  refuse_idle_options(
      request.common.outputs,
      std::ranges::any_of(
          courses_, [](const Course& c) { return !c.model.request().outputs.expected.empty(); }),
      std::ranges::any_of(
          courses_, [](const Course& c) { return !c.model.request().inputs.values.empty(); }));
  give_labels();
  for (Course& course : courses_) set_up(course);
  // A mistake in a placement is the user's, so it is found before anything is measured.
  for (Entrant& entrant : entrants_) {
    if (!entrant.candidate.is_plan() && !request.common.draw) continue;
    entrant.attempt([&] {
      entrant.plan =
          arrange(entrant.course->model, entrant.setup(), entrant.candidate, entrant.result);
    });
    if (entrant.has_failed() && entrant.candidate.is_plan() &&
        entrant.result.error->fault() == Fault::kUsage)
      throw Error(*entrant.result.error);
  }
}

void Field::enter_model(const std::string& path) {
  const PlacingRequest& placing = request_->common.placing;
  std::vector<std::optional<Executor>> executors(placing.executors.begin(),
                                                 placing.executors.end());
  if (executors.empty()) executors.emplace_back();
  const bool by_hand =
      !placing.rules.empty() || (!placing.executors.empty() && placing.plans.empty());

  Course* course = nullptr;
  const auto enter_backend = [&](const std::optional<BackendSpec>& backend) {
    if (!by_hand || purpose_ == Purpose::kCompare) enter(*course, {backend});
    if (!by_hand) return;
    for (const auto executor : executors) enter(*course, {backend, placing.rules, executor});
  };
  for (const BackendSpec& backend : request_->backends) {
    // MLIR is compiled with each backend's flags as it is opened.
    if (course == nullptr || course->model.workload().compilation)
      course = &open_course(path, backend);
    enter_backend(backend);
  }
  if (course == nullptr) {
    course = &open_course(path, std::nullopt);
    const std::size_t entered = entrants_.size();
    if (purpose_ != Purpose::kProfile && request_->models.size() == 1 && !by_hand)
      std::ranges::for_each(ready_backends(runner_, course->model.workload(),
                                           purpose_ == Purpose::kPlan, course->blank.notices),
                            enter_backend);
    if (entrants_.size() == entered && (by_hand || placing.plans.empty()))
      enter_backend(std::nullopt);
  }
  for (const NamedPlan& plan : placing.plans) {
    for (const auto executor : executors) enter(*course, {.executor = executor, .plan = plan});
  }
}

Course& Field::open_course(const std::string& path, const std::optional<BackendSpec>& backend) {
  RunRequest request = request_->common;
  request.model.path = path;
  Course& course = courses_.emplace_back(OpenModel(runner_, std::move(request), backend));
  if (course.model.settings().size() > 1) {
    throw usage_error("this command takes one shape for each input, not a list")
        .with_hint("`nnlap run` sweeps shapes");
  }
  course.blank = course.model.blank_result();
  return course;
}

Entrant& Field::enter(Course& course, CandidateRequest candidate) {
  Entrant& entrant = entrants_.emplace_back(&course, course.blank);
  entrant.candidate = std::move(candidate);
  const std::optional<BackendSpec>& backend = entrant.candidate.backend;
  Result& result = entrant.result;
  result.backend.spec = backend.value_or(BackendSpec{});
  entrant.attempt([&] {
    result.backend.spec = choose_backend(runner_, backend, course.model.workload(), result.notices);
  });
  result.label = label_of(entrant.candidate, result.backend.spec);
  return entrant;
}

Entrant& Field::enter_late(CandidateRequest candidate) {
  Course& course = courses_.front();
  Entrant& entrant = enter(course, std::move(candidate));
  course.model.describe_inputs(course.setup->inputs, entrant.result);
  return entrant;
}

// A label has only what tells the entrants apart.
void Field::give_labels() {
  std::set<std::string> paths;
  std::set<std::string> files;
  std::set<std::string> backends;
  const auto file_of = [](const Result& result) {
    return std::filesystem::path(result.model.path).filename().string();
  };
  for (const Entrant& entrant : entrants_) {
    paths.insert(entrant.result.model.path);
    files.insert(file_of(entrant.result));
    backends.insert(entrant.result.label);
  }
  const bool files_suffice = files.size() == paths.size() && !files.contains("");
  std::map<std::string, int> uses;
  for (Entrant& entrant : entrants_) {
    Result& result = entrant.result;
    const std::string model = files_suffice ? file_of(result) : result.model.path;
    if (paths.size() > 1)
      result.label = backends.size() > 1 ? model + " on " + result.label : model;
    if (const int use = ++uses[result.label]; use > 1) result.label += fmt::format(" ({})", use);
  }
}

// Finding how fed inputs grow takes a run, which one backend may fail and the next make.
std::optional<InputSet> Field::own_inputs(Course& course, Notices& notices) {
  for (Entrant& entrant : entrants_) {
    if (entrant.course != &course || entrant.has_failed()) continue;
    Result described{.backend = entrant.result.backend};
    try {
      InputSet inputs = course.model.make_inputs(course.model.settings().front(), described);
      notices = described.notices;
      return inputs;
    } catch (const Error& error) {
      if (error.fault() == Fault::kUsage) throw error.with_context(course.blank.model.path);
      entrant.result.fail(error);
    }
  }
  return std::nullopt;
}

void Field::set_up(Course& course) {
  const Course& lead = courses_.front();
  std::optional<InputSet> inputs;
  if (lead.setup)
    inputs = adopt_inputs(course.model.interface(), lead.model.interface(), lead.setup->inputs);
  course.shares_inputs = inputs || &course == &lead;
  // A package's expected outputs go with its own inputs.
  course.outputs = (inputs ? request_->common : course.model.request()).outputs;
  Notices& notices = course.blank.notices = {};
  if (inputs) {
    notices.warnings = lead.blank.notices.warnings;
  } else {
    inputs = own_inputs(course, notices);
    if (!inputs) return;
    if (lead.setup)
      notices.note("the models take different inputs, so each has its own, and its own reference");
  }
  const Setup& setup = course.setup.emplace(course.model.set_up(std::move(*inputs)));
  // A mistake in what is expected is the user's, and not each backend's.
  const Expectations read_early(course.outputs, setup.interface->outputs, setup.inputs, notices);

  for (Entrant& entrant : entrants_) {
    if (entrant.course != &course) continue;
    course.model.describe_inputs(setup.inputs, entrant.result);
    entrant.result.notices.add(notices);
  }
}

void Field::qualify() {
  std::size_t done = 0;
  for (Entrant& entrant : entrants_) {
    request_->common.observer->on_progress(
        "checking the outputs",
        static_cast<double>(done++) / static_cast<double>(entrants_.size()));
    entrant.attempt([&] { qualify(entrant); });
  }
}

void Field::give_reference(Course& course, const Entrant* last_resort) {
  const std::string prefix = request_->models.size() > 1 ? course.blank.model.path + " on " : "";
  if (!course.reference) course.reference = find_reference(*course.setup, {}, prefix);
  if (!course.reference->implementation && last_resort != nullptr &&
      last_resort->result.backend.sole_spec().engine != kPlanEngine)
    course.reference = reference_on(*course.setup, last_resort->result.backend.sole_spec(), prefix);
}

// Of models on the same inputs, the first that is not quantised sets the standard.
Course& Field::find_reference_for(Entrant& entrant) {
  const auto is_exact = [](const Course& course) {
    return course.shares_inputs && course.setup && course.setup->behaviour.integer_types.empty();
  };
  const auto exact = std::ranges::find_if(courses_, is_exact);
  Course& standard = exact != courses_.end() ? *exact : courses_.front();
  if (entrant.course->shares_inputs && entrant.course != &standard) {
    give_reference(standard, nullptr);
    if (const auto& shared = standard.reference->implementation;
        shared && verify::can_stand_for(*shared, *entrant.setup().interface))
      return standard;
    entrant.result.notices.note(
        fmt::format("its outputs do not pair off with those of {}, so the two were not compared; "
                    "it has its own reference",
                    standard.blank.model.path));
  }
  give_reference(*entrant.course, &entrant);
  return *entrant.course;
}

// An entrant with the reference's own kernels passes only once other kernels, or another model,
// have passed against that reference.
void Field::check(Entrant& entrant) {
  OutputRequest request = entrant.course->model.request().outputs;
  Result& result = entrant.result;
  // A planner's tolerance is the price that the user will pay for lower precision.
  if (purpose_ == Purpose::kPlan && !lowers_precision(result)) request.tolerance.reset();
  entrant.awaits_voucher = false;
  const auto check_against = [&](const Reference& reference) {
    check_backend(entrant.setup(), entrant.plan, entrant.lane->trial(), reference, request, result);
  };
  const Reference none;
  if (!request.check) {
    check_against(none);
    return;
  }
  Course& course = find_reference_for(entrant);
  const Reference& reference = *course.reference;
  const bool is_reference = is_reference_itself(entrant, reference);
  check_against(is_reference ? none : reference);
  result.check.is_reference = is_reference;
  if (!reference.implementation || (!is_reference && result.check.status != Agreement::kPass))
    return;

  if (&course != entrant.course || !same_kernels(reference.backend, result.backend.sole_spec())) {
    course.voucher = result.label;
  } else {
    entrant.awaits_voucher = true;
    result.check.status = Agreement::kUnchecked;
    result.check.reason = fmt::format("{} the reference, with which no other backend agrees",
                                      is_reference ? "it is" : "it has the kernels of");
    if (!course.voucher) course.voucher = find_voucher(reference, request);
  }
  reference.implementation->close();
  release_vouched(course);
}

void Field::release_vouched(const Course& course) {
  if (course.voucher.value_or("").empty()) return;
  for (Entrant& entrant : entrants_) {
    if (entrant.course != &course || !std::exchange(entrant.awaits_voucher, false)) continue;
    Check& check = entrant.result.check;
    check.status = Agreement::kPass;
    check.reason.clear();
    if (check.is_reference) check.against = *course.voucher;
  }
}

void Field::qualify(Entrant& entrant) {
  const Setup& setup = entrant.setup();
  const RunRequest& request = entrant.course->model.request();
  Result& result = entrant.result;
  if (entrant.plan.segments.empty())
    entrant.plan = arrange(entrant.course->model, setup, entrant.candidate, result);
  Lane& lane = entrant.lane.emplace(setup, entrant.plan, request, result);
  lane.start();

  Notices heard_already;
  OutputUses uses{{entrant.course->outputs, setup.interface->outputs, setup.inputs, heard_already},
                  {{}, setup.interface->output_ports()}};
  if (setup.behaviour.stateful) {
    LiveSession fresh = setup.open(entrant.plan, result.label);
    use_outputs(setup, fresh, uses, result);
  } else {
    use_outputs(setup, lane.trial(), uses, result);
  }
  check(entrant);
  lane.stop();
  entrant.recheck = [this, &entrant] { recheck(entrant); };
}

void Field::recheck(Entrant& entrant) {
  const RunRequest& request = entrant.course->model.request();
  const Setup& setup = entrant.setup();
  if (!request.outputs.check || request.scenario.cold_start || setup.behaviour.stateful ||
      entrant.result.check.status == Agreement::kDiffers ||
      repeats_outputs(setup, entrant.plan, entrant.lane->trial(), entrant.result))
    return;
  check(entrant);
}

std::vector<Result> Field::results(bool interrupted) const {
  std::vector<Result> results;
  for (const Entrant& entrant : entrants_) {
    Result& result = results.emplace_back(entrant.result);
    if (interrupted && !entrant.has_failed()) result.status = Status::kInterrupted;
  }
  return results;
}

}  // namespace nnlap
