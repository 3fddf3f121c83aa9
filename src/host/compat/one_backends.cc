#include "host/compat/one_backends.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/base/text.h"
#include "host/compat/flags.h"
#include "host/compat/measuring.h"
#include "host/planner/exec_time.h"
#include "host/workload/backend_choice.h"
#include "host/workload/make_plan.h"

namespace nnlap::compat {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

// An empty one has no backend of its kind. The first two stand in only where onert cannot run.
constexpr auto kOneBackends = std::to_array<Pair>({{"cpu", "litert:builtin"},
                                                   {"ruy", "litert:builtin"},
                                                   {"xnnpack", "litert:xnnpack"},
                                                   {"acl_neon", "litert:xnnpack"},
                                                   {"acl_cl", "litert:gpu"},
                                                   {"gpu_cl", "litert:gpu"},
                                                   {"trix", ""},
                                                   {"ggml", ""},
                                                   {"bcq", ""}});

// The types of onert's that stand for several, or that its scheduler names otherwise.
constexpr auto kOperationGroups = std::to_array<Pair>(
    {{"BinaryArithmetic", "Add Sub Mul Div"},
     {"Pool2D", "AvgPool2D MaxPool2D L2Pool2D"},
     {"Reduce", "ReduceMean ReduceSUM ReduceMax ReduceMin ReduceProd ReduceAny ReduceAll"},
     {"Mean", "ReduceMean"},
     {"ElementwiseActivation", "ReLU LeakyRelu Logistic Tanh ELU GELU"},
     {"ElementwiseBinary", "Max Min LogicalAnd LogicalOr FloorDiv FloorMod"},
     {"ElementwiseUnary",
      "Abs Cast Cos Dequantize Exp Floor Log LogicalNot Neg Quantize Round RSqrt Sin Sqrt Square "
      "ZerosLike"}});

bool is_for_gpu(const std::string& name) { return name == "acl_cl" || name == "gpu_cl"; }

// Of ONE's names, those that could not be taken for an accelerator's.
bool is_for_cpu(const std::string& name) {
  return name != "trix" && !is_for_gpu(name) &&
         std::ranges::count(kOneBackends, name, &Pair::first) != 0;
}

class Namer {
 public:
  Namer(const OneSettings& settings, const RunRequest& request, const Workload& workload)
      : settings_(&settings),
        workload_(&workload),
        runner_(sharing(request.runner), *request.observer) {}

  // Throws if it is missing. `takes_all` if it is to have the operators that no rule places.
  const BackendSpec& demand(const std::string& name, bool takes_all = false) {
    if (const auto known = known_.find(name); known != known_.end()) return known->second;
    const std::optional<std::string> chosen = read_variable("NNLAP_BACKEND_" + name);
    const bool is_onerts = !chosen && settings_->apply() && (name == "cpu" || name == "ruy");
    // ruy has only a few operators, and a rule or the scheduler gives it no others.
    const auto obstacle = is_onerts ? obstacle_to_onert(takes_all ? name : "cpu") : std::nullopt;
    const BackendSpec spec = spec_for(
        is_onerts && !obstacle ? "onert:" + name : chosen.value_or(stand_in_for(name)), name);
    const auto adapter = identify(runner_, spec).adapter;
    if (adapter && adapter->software)
      throw engine_error("{} has only a software adapter, whose time would be the CPU's",
                         spec.name());
    if (spec.name() != name && spec.text() != name)
      note(fmt::format("backend {} runs as {}{}", name, spec.text(),
                       obstacle ? ": LiteRT stands in, since " + *obstacle : ""));
    if (adapter) accelerated_.insert(name);
    return known_[name] = spec;
  }

  // The name under which a report may show what ran.
  std::string true_name(const std::string& name) const {
    return is_for_gpu(name) && !accelerated_.contains(name) ? known_.at(name).name() : name;
  }

  // ruy has only a few operators. Where it lacks some, the next backend is the default.
  void demote_ruy(std::vector<std::string_view>& names) {
    if (names.size() < 2 || trim(names.front()) != "ruy" || read_variable("NNLAP_BACKEND_ruy") ||
        !settings_->apply() || !obstacle_to_onert("ruy") || obstacle_to_onert("cpu"))
      return;
    std::ranges::rotate(names, names.begin() + 1);
    note(fmt::format("ruy lacks some of the model's operators, so {} goes first", trim(names[0])));
  }

  std::string home() {
    Notices unheard;
    return choose_backend(runner_, std::nullopt, *workload_, unheard).name();
  }

 private:
  static RunnerOptions sharing(RunnerOptions options) {
    options.exclusive = false;
    return options;
  }

  static std::string stand_in_for(const std::string& name) {
    const auto* const row = std::ranges::find(kOneBackends, name, &Pair::first);
    return row != kOneBackends.end() ? std::string(row->second) : name;
  }

  // Why onert cannot run the model on this variant, found by loading it there once.
  std::optional<std::string> obstacle_to_onert(const std::string& variant) {
    if (!obstacles_.contains(variant)) obstacles_.emplace(variant, try_on_onert(variant));
    return obstacles_.at(variant);
  }

  std::optional<std::string> try_on_onert(const std::string& variant) {
    const EngineFacts& onert = find_engine(runner_, "onert");
    if (!onert.installed) return "onert is not installed";
    if (!opens_uncompiled(onert, *workload_)) return "onert cannot open " + workload_->format;
    try {
      Notices unheard;
      const CompileTarget target = compile_target(runner_, {"onert", variant, 1});
      Worker(runner_).ask(protocol::Open{make_plan(*workload_, onert, target, unheard).plan,
                                         InputShapes(workload_->wiring.inputs.size())});
      return std::nullopt;
    } catch (const Error& error) {
      return on_one_line(error.message());
    }
  }

  BackendSpec spec_for(const std::string& text, const std::string& name) const {
    if (text.empty())
      throw engine_error("nnlap has no backend of that kind")
          .with_hint(fmt::format("name one in NNLAP_BACKEND_{}", name));
    BackendSpec spec = parse_backend_spec(text);
    if (const int threads = settings_->find_number("NUM_THREADS").value_or(0);
        threads > 0 && !spec.threads)
      spec.threads = parse_backend_spec(fmt::format("any,threads={}", threads)).threads;
    if (settings_->is_on("FP16_ENABLE") && spec.variant == "gpu" && !spec.precision)
      spec.precision = ElementType::kF16;
    return with_defaults(spec, find_engine(runner_, spec.engine), runner_.device().clusters);
  }

  const OneSettings* settings_;
  const Workload* workload_;
  Runner runner_;
  std::map<std::string, BackendSpec> known_;
  std::map<std::string, std::optional<std::string>> obstacles_;  // By variant of onert.
  std::set<std::string> accelerated_;
};

// The model's own types that onert's `operation` stands for.
std::set<std::string> types_for(const std::string& operation, const Workload& workload) {
  const auto* const group = std::ranges::find(kOperationGroups, operation, &Pair::first);
  const auto members = tokens(group != kOperationGroups.end() ? group->second : operation);
  std::set<std::string> types;
  for (const auto& [model, signature] : workload.parts) {
    for (const Operator& op : model.subgraphs[signature.subgraph].operators) {
      if (std::ranges::count(members, onert_operation_name(op.type)) != 0) types.insert(op.type);
    }
  }
  return types;
}

std::vector<PlaceRule> rules_of(const OneSettings& settings, const Workload& workload,
                                Namer& namer) {
  std::vector<PlaceRule> rules;
  for (const auto& entry : settings.starting_with("OP_BACKEND_")) {
    const std::string& operation = entry.first;
    if (operation == "ALLOPS" || operation == "MAP") continue;
    const BackendSpec backend = in_context(fmt::format("OP_BACKEND_{}={}", operation, entry.second),
                                           [&] { return namer.demand(entry.second); });
    const std::set<std::string> types = types_for(operation, workload);
    if (types.empty())
      note(fmt::format("OP_BACKEND_{} matches none of the model's operators", operation));
    for (const std::string& type : types) rules.push_back({OperatorSelector::named(type), backend});
  }
  const std::string map = settings.find("OP_BACKEND_MAP").value_or("");
  for (const std::string_view entry : tokens(map, ";")) {
    in_context(fmt::format("OP_BACKEND_MAP's '{}'", entry), [&] {
      const std::size_t equals = entry.find('=');
      const auto index = parse_unsigned(trim(entry.substr(0, equals)));
      if (equals == std::string_view::npos || !index) throw usage_error("it is not INDEX=BACKEND");
      rules.push_back({OperatorSelector::at(*index),
                       namer.demand(std::string(trim(entry.substr(equals + 1))))});
    });
  }
  return rules;
}

}  // namespace

OneBackends choose_one_backends(const OneSettings& settings, const RunRequest& request,
                                const Workload& workload, const std::string& otherwise) {
  Namer namer(settings, request, workload);
  OneBackends chosen;
  const std::string list =
      settings.find("BACKENDS").value_or(otherwise.empty() ? namer.home() : otherwise);
  const bool is_scheduled = settings.is_on("USE_SCHEDULER");
  const auto all = is_scheduled ? std::nullopt : settings.find("OP_BACKEND_ALLOPS");
  std::vector<std::string> kept;
  std::vector<std::string_view> entries = tokens(list, ";");
  if (!all) namer.demote_ruy(entries);
  for (const std::string_view entry : entries) {
    const std::string name(trim(entry));
    try {
      const bool takes_all = all ? name == *all : chosen.listed.empty();
      if (const BackendSpec& backend = namer.demand(name, takes_all);
          std::ranges::count(chosen.listed, backend) == 0)
        chosen.listed.push_back(backend);
      kept.push_back(namer.true_name(name));
    } catch (const Error& error) {
      if (is_for_cpu(name)) kept.push_back(name);
      warn(fmt::format("backend {} is dropped: {}", name, on_one_line(error.message())));
    }
  }
  if (chosen.listed.empty())
    throw engine_error("none of BACKENDS={} is there", list)
        .with_hint("`nnlap backends` lists those that are");
  chosen.names = join(kept, ";");
  chosen.usual = chosen.listed.front();
  if (is_scheduled) {
    if (!settings.starting_with("OP_BACKEND_").empty())
      note("the scheduler takes the place of OP_BACKEND_*");
    return chosen;
  }
  if (all) {
    chosen.usual =
        in_context("OP_BACKEND_ALLOPS=" + *all, [&] { return namer.demand(*all, true); });
  }
  chosen.rules = rules_of(settings, workload, namer);
  const auto changes_nothing = [&](const PlaceRule& rule) { return rule.backend == chosen.usual; };
  if (std::ranges::all_of(chosen.rules, changes_nothing)) chosen.rules.clear();
  return chosen;
}

}  // namespace nnlap::compat
