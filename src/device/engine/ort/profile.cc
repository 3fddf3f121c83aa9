#include "device/engine/ort/profile.h"

#include <algorithm>

#include "core/base/mapped_file.h"
#include "core/base/text.h"
#include "device/engine/chrome_spans.h"

namespace nnlap::ort {
namespace {

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
  return text.ends_with(suffix) ? text.substr(0, text.size() - suffix.size()) : text;
}

// From [{"float":[1,3]}, ...].
std::optional<Shape> first_shape(std::string_view list) {
  const std::size_t start = list.find(":[");
  if (start == std::string_view::npos) return std::nullopt;
  Shape shape;
  for (const std::string_view size :
       tokens(list.substr(start + 2, list.find(']') - start - 2), ",")) {
    shape.push_back(parse_integer(size).value_or(kFreeDimension));
  }
  return shape;
}

Kernel kernel_of(const ChromeSpan& span) {
  const std::string_view node = without_suffix(span.name, "_kernel_time");
  Kernel kernel{
      .name = std::string(without_suffix(node.substr(0, node.rfind("_token_")), "_nchwc")),
      .type = span.arguments.at("op_name")};
  const std::string_view provider =
      without_suffix(span.arguments.at("provider"), "ExecutionProvider");
  kernel.implementation =
      std::string(provider) + " " + kernel.type + (node.ends_with("_nchwc") ? " (NCHWc)" : "");
  kernel.inserted = kernel.type.starts_with("Reorder") || kernel.type.starts_with("Memcpy") ||
                    node.starts_with("InsertedPrecisionFreeCast");
  kernel.output_shape = first_shape(span.arguments.at("output_type_shape"));
  // ONNX Runtime makes up this name for a node that has none.
  const std::string& index = span.arguments.at("node_index");
  if (node == kernel.type + "_" + index) kernel.unnamed_node = parse_unsigned(index);
  return kernel;
}

}  // namespace

KernelProfile read_profile(const std::string& path, std::size_t warmup_runs) {
  const std::vector<ChromeSpan> spans =
      read_chrome_spans(as_text(MappedFile(path).bytes()),
                        {"op_name", "provider", "node_index", "output_type_shape"});
  const auto is_run = [](const ChromeSpan& span) {
    return span.category == "Session" && span.name == "model_run";
  };
  const auto key_of = [](const ChromeSpan& span) {
    const bool is_kernel = span.category == "Node" && span.name.ends_with("_kernel_time");
    return is_kernel ? span.name + span.arguments.at("node_index") : "";
  };
  return gather_runs(spans, {is_run, key_of, kernel_of}, warmup_runs);
}

void merge_accelerated(KernelProfile& profile, const std::string& provider) {
  constexpr std::size_t kMerged = 0;
  std::vector<Kernel> kernels{{.name = "all that " + provider + " took",
                               .type = provider,
                               .implementation = "with its transfers"}};
  std::vector<std::size_t> renumbered;
  for (const Kernel& kernel : profile.kernels) {
    const bool on_cpu =
        kernel.implementation.starts_with("CPU ") && !kernel.type.starts_with("Memcpy");
    renumbered.push_back(on_cpu ? kernels.size() : kMerged);
    if (on_cpu) kernels.emplace_back(kernel).fallback = true;
  }
  for (ProfiledRun& run : profile.runs) {
    std::vector<KernelCall> calls;
    Nanoseconds on_cpu = 0;
    for (const KernelCall& call : run.calls) {
      if (renumbered[call.kernel] == kMerged) continue;
      calls.push_back({renumbered[call.kernel], on_cpu, call.duration, false});
      on_cpu += call.duration;
    }
    calls.push_back({kMerged, on_cpu, std::max<Nanoseconds>(run.duration - on_cpu, 0), false});
    run.calls = std::move(calls);
  }
  profile.kernels = std::move(kernels);
  profile.caveat = "ONNX Runtime does not time an accelerator's operators, so they share one row";
}

}  // namespace nnlap::ort
