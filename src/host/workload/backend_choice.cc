#include "host/workload/backend_choice.h"

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/plan/litert_interpreter.h"
#include "core/plan/tunables.h"
#include "host/workload/make_plan.h"

namespace nnlap {
namespace {

constexpr std::string_view kPackageEngine = "onert";

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::count(names, name) != 0;
}

std::vector<std::string> names_of_engines(const Runner& runner, const auto& wanted) {
  std::vector<std::string> names;
  for (const EngineFacts& engine : runner.engines()) {
    if (wanted(engine)) names.push_back(engine.name);
  }
  return names;
}

std::string default_engine(const Runner& runner, const Workload& workload, Notices& notices) {
  const std::string format = workload.compilation
                                 ? std::string(name_of(workload.parts.front().model.format))
                                 : workload.format;
  std::string home = names_of_engines(runner, [&](const EngineFacts& engine) {
                       return lists(engine.home_formats, format);
                     }).at(0);
  // onert is an optional extra, so its formats have a second home.
  if (home != kPackageEngine || find_engine(runner, home).installed) return home;
  const auto others = names_of_engines(runner, [&](const EngineFacts& engine) {
    return engine.installed && opens_uncompiled(engine, workload);
  });
  if (others.empty()) return home;
  notices.note(fmt::format("{} is not installed, so this ran on {}", home, others.front()));
  return others.front();
}

std::string first_loadable(Runner& runner, BackendSpec spec, std::string_view variants) {
  for (const std::string_view variant : tokens(variants, "; ")) {
    spec.variant = variant;
    if (loads(runner, spec)) return spec.variant;
  }
  throw engine_error("the package asks for BACKENDS={}, and onert here has none of them", variants)
      .with_hint("choose one with -b onert:VARIANT; `nnlap backends` lists them");
}

// A package is someone else's file, so it may choose how onert computes and nothing else.
bool is_safe_setting(std::string_view key) {
  return key == "EXECUTOR" || key == "ACL_LAYOUT" || key == "USE_MMAPED_DATA";
}

void apply_package_config(Runner& runner, const Manifest& package, BackendSpec& spec,
                          Notices& notices) {
  for (const auto& [key, value] : package.config) {
    if (key == "BACKENDS") {
      if (!spec.variant.empty()) continue;
      spec.variant = first_loadable(runner, spec, value);
      if (spec.variant != value) {
        notices.note(
            fmt::format("of the package's BACKENDS={}, only {} was used", value, spec.variant));
      }
    } else if (key == "NUM_THREADS") {
      const auto count = parse_integer(value);
      if (!count) throw usage_error("the package's NUM_THREADS is '{}', not a number", value);
      if (!spec.threads && *count > 0)
        spec.threads = parse_backend_spec("onert,threads=" + value).threads;
    } else if (is_safe_setting(key)) {
      spec.settings.emplace(key, value);
    } else {
      notices.note(fmt::format("the package's setting {} was not applied", key));
    }
  }
}

void note_interpreter(const Workload& workload, Notices& notices) {
  notices.note(
      fmt::format("LiteRT's CompiledModel refuses this model, since {}, so LiteRT's Interpreter "
                  "takes its place",
                  workload.compiled_model_refusal));
}

bool has_only_interpreter(Runner& runner, const std::string& library) {
  const protocol::Identify request{
      {.engine = kLiteRt, .variant = std::string(kLiteRtKernels.front()), .library = library},
      true};
  try {
    return lists(Worker(runner).ask(request).variants, kInterpreterVariant);
  } catch (const Error&) {
    return false;  // Loading the model will report why it fails.
  }
}

// For LiteRT, where no variant is named.
bool needs_interpreter(Runner& runner, const BackendSpec& spec, const Workload& workload,
                       Notices& notices) {
  if (!workload.compiled_model_refusal.empty()) {
    note_interpreter(workload, notices);
    return true;
  }
  return has_interpreter_settings(spec) ||
         (!spec.library.empty() && has_only_interpreter(runner, spec.library));
}

// The Interpreter has CompiledModel's kernels, so it races only where it must take its place.
std::optional<BackendSpec> racer_for(BackendSpec spec, const Workload& workload, Notices& notices) {
  if (is_interpreter(spec)) return std::nullopt;
  if (!has_interpreter_twin(spec) || workload.compiled_model_refusal.empty()) return spec;
  note_interpreter(workload, notices);
  return interpreter_twin(std::move(spec));
}

// One spelling for each set of kernels.
BackendSpec by_kernels(BackendSpec spec) {
  if (!is_interpreter(spec) || spec.settings.contains(kDelegatePathKey)) return spec;
  const auto kernels = spec.settings.extract(kKernelsKey);
  spec.variant = kernels ? kernels.mapped() : kLiteRtKernels.front();
  return spec;
}

void add_on_each_cluster(BackendSpec spec, std::span<const Cluster> clusters, bool single_threaded,
                         bool powers_of_two, std::vector<BackendSpec>& ready) {
  for (const Cluster& cluster : std::views::reverse(clusters)) {
    if (clusters.size() > 1) spec.cpus = format_cpus(cluster.cpus);
    const int most = single_threaded ? 1 : static_cast<int>(cluster.cpus.size());
    for (int threads = 1; threads < most; threads = powers_of_two ? 2 * threads : most)
      ready.emplace_back(spec).threads = threads;
    ready.emplace_back(spec).threads = most;
  }
}

void add_accelerators(Runner& runner, const EngineFacts& engine, std::vector<BackendSpec>& ready) {
  for (const std::string& variant : variants_of(runner, engine)) {
    const BackendSpec spec{engine.name, variant, 1};
    if (engine.is_for_cpu(variant) || !loads(runner, spec)) continue;
    if (const auto adapter = identify(runner, spec).adapter; adapter && !adapter->software)
      ready.push_back(spec);
  }
}

BackendSpec with_named_operators(BackendSpec spec, const Workload& workload) {
  const auto named = workload.operator_libraries.find(spec.engine);
  if (named != workload.operator_libraries.end()) spec.operator_libraries = named->second;
  return spec;
}

}  // namespace

const EngineFacts& find_engine(const Runner& runner, const std::string& name) {
  return find_engine(runner.engines(), name);
}

void validate_backend(Runner& runner, const BackendSpec& spec) {
  const EngineFacts& engine = find_engine(runner, spec.engine);
  const BackendSpec complete = with_defaults(spec, engine, runner.device().clusters);
  if (engine.is_for_cpu(complete.variant) || lists(engine.accelerators, complete.variant)) return;
  try {
    identify(runner, complete);
  } catch (const Error& error) {
    if (error.fault() == Fault::kUsage) throw;
  }
}

std::vector<std::string> variants_of(Runner& runner, const EngineFacts& engine) {
  std::vector<std::string> variants = engine.variants;
  variants.insert(variants.end(), engine.accelerators.begin(), engine.accelerators.end());
  if (!engine.has_more_variants || !engine.installed) return variants;
  try {
    const protocol::Identify request{{engine.name, variants.front()}, true};
    std::ranges::copy_if(Worker(runner).ask(request).variants, std::back_inserter(variants),
                         [&](const std::string& variant) { return !lists(variants, variant); });
  } catch (const Error&) {
    return variants;  // Loading each variant will report why it fails.
  }
  return variants;
}

CompileTarget compile_target(Runner& runner, BackendSpec backend, std::function<void()> on_start) {
  return {runner.device(), std::move(backend), std::move(on_start),
          [&runner](const BackendSpec& spec) {
            return identify(runner, spec).adapter.value_or(Adapter{}).architecture;
          }};
}

bool loads(Runner& runner, const BackendSpec& spec) {
  try {
    validate_backend(runner, spec);
    identify(runner, spec);
    return true;
  } catch (const Error&) {
    return false;
  }
}

EngineIdentity identify(Runner& runner, const BackendSpec& spec) {
  return Worker(runner).ask(protocol::Identify{spec}).engine;
}

BackendSpec choose_backend(Runner& runner, const std::optional<BackendSpec>& requested,
                           const Workload& workload, Notices& notices) {
  BackendSpec spec =
      requested ? *requested : BackendSpec{.engine = default_engine(runner, workload, notices)};
  const EngineFacts& engine = find_engine(runner, spec.engine);
  if (!can_take(engine, workload)) {
    const auto able =
        names_of_engines(runner, [&](const auto& other) { return can_take(other, workload); });
    throw usage_error("{}: {} cannot run a model in {} format", workload.path, spec.engine,
                      workload.format)
        .with_hint("with -b, choose from " + join(able));
  }

  if (workload.package && spec.engine == kPackageEngine) {
    apply_package_config(runner, *workload.package, spec, notices);
  }
  if (spec.engine == kLiteRt && spec.variant.empty() &&
      needs_interpreter(runner, spec, workload, notices))
    spec.variant = kInterpreterVariant;
  return with_defaults(spec, engine, runner.device().clusters);
}

std::string displaced_backend(const std::optional<BackendSpec>& requested,
                              const BackendSpec& chosen, const Workload& workload) {
  const bool was_named = requested && !requested->variant.empty();
  if (was_named || !is_interpreter(chosen) || workload.compiled_model_refusal.empty()) return {};
  return fmt::format("{}:{}", kLiteRt, kLiteRtKernels.front());
}

std::vector<BackendSpec> ready_backends(Runner& runner, const Workload& workload,
                                        bool powers_of_two, Notices& notices) {
  std::vector<BackendSpec> ready;
  for (const EngineFacts& engine : runner.engines()) {
    if (!engine.installed || !can_take(engine, workload)) continue;
    if (!opens_uncompiled(engine, workload)) {
      notices.note(fmt::format(
          "{0} must compile the model first, so it races only if named with -b {0}", engine.name));
      continue;
    }
    for (const std::string& variant : engine.variants) {
      const auto spec = racer_for({.engine = engine.name, .variant = variant}, workload, notices);
      if (!spec || !loads(runner, *spec)) continue;
      add_on_each_cluster(*spec, runner.device().clusters, lists(engine.single_threaded, variant),
                          powers_of_two, ready);
    }
    const bool is_refused = engine.name == kLiteRt && !workload.compiled_model_refusal.empty();
    if (runner.device().has_accelerator && !is_refused) add_accelerators(runner, engine, ready);
  }
  for (BackendSpec& spec : ready) spec = with_named_operators(spec, workload);
  return ready;
}

BackendSpec kernels_that_ran(BackendSpec backend, const EffectiveSettings& settings) {
  const bool is_idle = settings.delegation && settings.delegation->delegated == 0;
  if (!is_idle || backend.engine != kLiteRt ||
      by_kernels(backend).variant != kLiteRtKernels.front())
    return backend;
  const BackendSpec builtin{.engine = kLiteRt, .variant = "builtin", .library = backend.library};
  return is_interpreter(backend) ? interpreter_twin(builtin) : builtin;
}

bool same_kernels(const BackendSpec& reference, const BackendSpec& measured,
                  const Workload& workload) {
  const BackendSpec a = without_tunables(by_kernels(reference));
  const BackendSpec b = without_tunables(by_kernels(measured));
  const bool same_settings =
      std::ranges::includes(b.settings, a.settings) && (!a.settings.empty() || b.settings.empty());
  return a.name() == b.name() && a.library == b.library &&
         (same_settings || traits_of(workload.parts.front().model.format).graph.is_engines_own) &&
         b.precision.value_or(ElementType::kF32) == ElementType::kF32;
}

std::vector<BackendSpec> reference_candidates(const Runner& runner, const Workload& workload,
                                              const BackendSpec& measured) {
  std::vector<BackendSpec> candidates;
  if (!has_graph(workload.parts.front().model.format)) return candidates;
  const auto add_once = [&](const BackendSpec& plain) {
    const BackendSpec spec = with_named_operators(plain, workload);
    if (!same_kernels(spec, measured, workload) && std::ranges::count(candidates, spec) == 0)
      candidates.push_back(spec);
  };
  // CompiledModel may meet a resized output only in its second run, too late for another choice. So
  // the Interpreter goes first wherever the model may be such a one.
  const bool is_refused = !workload.compiled_model_refusal.empty();
  std::vector<BackendSpec> last;
  const auto add = [&](const BackendSpec& spec) {
    const bool has_twin = has_interpreter_twin(spec);
    if (has_twin && (is_refused || is_interpreter(measured))) add_once(interpreter_twin(spec));
    if (has_twin && last.empty()) last.push_back(interpreter_twin(spec));
    if (!has_twin || !is_refused) add_once(spec);
  };
  for (const EngineFacts& engine : runner.engines()) {
    if (!engine.installed || !opens_uncompiled(engine, workload)) continue;
    add(parse_backend_spec(engine.plainest));
    // An engine's default kernels are worth a try only from outside the engine or its build, or
    // where the plainest are the ones measured.
    if (engine.name != measured.engine || !measured.library.empty() || candidates.empty()) {
      add({.engine = engine.name, .variant = engine.variants.front()});
    }
    // XNNPACK may take nothing, and so be no other than the builtin kernels.
    if (engine.name == kLiteRt && by_kernels(measured).name() == engine.plainest)
      add({.engine = kLiteRt, .variant = "reference"});
  }
  std::ranges::for_each(last, add_once);
  return candidates;
}

}  // namespace nnlap
