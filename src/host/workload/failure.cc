#include "host/workload/failure.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/plan/litert_interpreter.h"
#include "host/workload/placing/probing.h"

namespace nnlap {
namespace {

constexpr std::string_view kAnotherBackend =
    "try another backend with -b; `nnlap backends` lists them";

constexpr std::string_view kOtherShapes =
    "the model may need other shapes or values: give --shape, --dim or --input";

constexpr std::array kLackOfRoom{"no space left on device", "disk quota exceeded"};

bool has_guessed_shapes(const Setup& setup) {
  return setup.inputs.has_generated() &&
         !std::ranges::all_of(setup.interface->inputs, &TensorSpec::has_fixed_shape);
}

bool mentions(std::string_view message, std::span<const char* const> phrases) {
  const std::string lower = lowercase(message);
  return std::ranges::any_of(phrases, [&](const char* phrase) { return contains(lower, phrase); });
}

// An engine quotes names as they are, and its message is shown line by line.
Error with_names_escaped(const Error& error, const Workload& workload) {
  std::string message = error.message();
  const auto escape = [&](const std::string& name) {
    if (trim(name).empty() || !contains(name, "\n")) return;
    const std::string escaped = with_breaks_escaped(name);
    for (std::size_t at = 0; (at = message.find(name, at)) != std::string::npos;
         at += escaped.size())
      message.replace(at, name.size(), escaped);
  };
  const auto escape_spec = [&](const TensorSpec& spec) {
    escape(spec.name);
    std::ranges::for_each(spec.dimension_names, escape);
  };
  escape(workload.path);
  for (const auto& [model, signature] : workload.parts) {
    escape(signature.name);
    std::ranges::for_each(signature.inputs, escape_spec);
    std::ranges::for_each(signature.outputs, escape_spec);
    std::ranges::for_each(model.values, escape_spec, &Value::spec);
    for (const Operator* op : model.operators_under(signature.subgraph)) {
      escape(op->name);
      escape(op->type.substr(op->type.find(':') + 1));
    }
  }
  return {error.fault(), std::move(message), error.hint()};
}

template <typename Wanted>
std::string operators_where(const Workload& workload, const Wanted& wanted) {
  std::set<std::string> types;
  for (const auto& [model, signature] : workload.parts) {
    for (const Operator* op : model.operators_under(signature.subgraph)) {
      if (wanted(model, *op)) types.insert(op->type);
    }
  }
  return join(std::vector(types.begin(), types.end()));
}

// LiteRT names a bad tensor by its index alone.
std::optional<ValueId> tensor_blamed_in(std::string_view message) {
  constexpr std::string_view kMark = "\nTensor ";
  const std::size_t mark = message.find(kMark);
  if (mark == std::string_view::npos) return std::nullopt;
  const std::string_view rest = message.substr(mark + kMark.size());
  return parse_unsigned(rest.substr(0, rest.find(' ')));
}

std::string blame_operator(std::string_view message, const Workload& workload) {
  // An operator that the engine has may fail too, and is named then as well.
  constexpr std::array kUnknown{"regist",         "unresolved",
                                "custom op",      "no conversion rule",
                                "no translator",  "find an implementation",
                                "unsupported op", "illegal",
                                "legalize"};
  const std::string custom =
      operators_where(workload, [&](const Model& /*model*/, const Operator& op) {
        return op.custom && contains(message, op.type.substr(op.type.find(':') + 1)) &&
               mentions(message, kUnknown);
      });
  if (!custom.empty() && (workload.format == "onnx" || workload.format == "ort")) {
    return fmt::format("{} is a custom operator; name its library, as in -b ort,ops=PATH", custom);
  }
  if (!custom.empty()) {
    return fmt::format(
        "{} is a custom operator; try another backend with -b, or a build that has it with lib=",
        custom);
  }
  if (const auto tensor = tensor_blamed_in(message); tensor && workload.parts.size() == 1) {
    const std::string users =
        operators_where(workload, [&](const Model& /*model*/, const Operator& op) {
          return std::ranges::count(op.inputs, *tensor) != 0;
        });
    if (!users.empty())
      return fmt::format("tensor {} is an operand of {}; {}", *tensor, users, kAnotherBackend);
  }
  return {};
}

std::string likely_cause(std::string_view message, const Setup& setup, bool while_running) {
  if (mentions(message, kLackOfRoom))
    return "the disk is full: free some space, or point TMPDIR at another folder";
  if (std::string blame = blame_operator(message, *setup.workload); !blame.empty()) return blame;
  constexpr std::array kRefusals{"unsupported", "not support",    "n't support", "supports only",
                                 "crashed",     "load the model", "nyi for"};
  const std::string lower = lowercase(message);
  if (contains(lower, "memory")) return {};
  if (contains(lower, "adapter"))
    return "WebGPU accepts no adapter here; install or update your GPU's Vulkan driver";
  if (mentions(message, kRefusals)) return std::string(kAnotherBackend);
  if (has_guessed_shapes(setup)) return std::string(kOtherShapes);
  if (!setup.inputs.has_generated()) return {};
  return while_running ? "the generated inputs may not suit this model: give real ones with --input"
                       : "";
}

}  // namespace

Error explain_failure(const Error& error, const Setup& setup, bool while_running) {
  if (error.fault() != Fault::kEngine) return error;
  Error shown = with_names_escaped(error, *setup.workload);
  if (!error.hint().empty()) return shown;
  if (const std::string limit = compiled_model_limit_in(error); !limit.empty()) {
    return shown.with_hint(fmt::format(
        "LiteRT's CompiledModel refuses the model, since {}; run it with -b litert:interpreter",
        limit));
  }
  return shown.with_hint(likely_cause(error.message(), setup, while_running));
}

Error explain_failure(const Error& error, const Setup& setup, const std::optional<PlanRecord>& plan,
                      Stage stage) {
  // After a first run no operator is unsupported, and a hang or a lack of memory comes with a hint.
  const bool may_be_refusal = error.fault() == Fault::kEngine && error.hint().empty() &&
                              stage != Stage::kHasRun && !mentions(error.message(), kLackOfRoom);
  if (may_be_refusal && plan) {
    if (const auto blame = blame_placed_operator(setup, plan->placement)) {
      const bool may_be_shapes =
          has_guessed_shapes(setup) && !contains(error.message(), "by signal");
      return with_names_escaped(*blame, *setup.workload)
          .with_hint(may_be_shapes ? fmt::format("{}; or {}", blame->hint(), kOtherShapes)
                                   : blame->hint());
    }
  }
  return explain_failure(error, setup, stage != Stage::kOpening);
}

}  // namespace nnlap
