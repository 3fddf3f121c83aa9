#include "engine/ort/profile.h"

#include <algorithm>

#include "base/mapped_file.h"
#include "base/text.h"
#include "engine/chrome_spans.h"
#include "engine/kernel_table.h"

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
  // This is what it calls a node that has no name.
  const std::string& index = span.arguments.at("node_index");
  if (node == kernel.type + "_" + index) kernel.unnamed_node = parse_unsigned(index);
  return kernel;
}

}  // namespace

KernelProfile read_profile(const std::string& path, std::size_t warmup_runs) {
  const std::vector<ChromeSpan> spans =
      read_chrome_spans(as_text(MappedFile(path).bytes()),
                        {"op_name", "provider", "node_index", "output_type_shape"});
  std::vector<Nanoseconds> run_starts;
  for (const ChromeSpan& span : spans) {
    if (span.category == "Session" && span.name == "model_run") run_starts.push_back(span.start);
  }
  KernelProfile profile;
  KernelTable kernels(profile);
  profile.runs.resize(run_starts.size() - std::min(warmup_runs, run_starts.size()));
  for (const ChromeSpan& span : spans) {
    if (span.category != "Node" || !span.name.ends_with("_kernel_time")) continue;
    const std::size_t begun = std::ranges::upper_bound(run_starts, span.start) - run_starts.begin();
    if (begun <= warmup_runs) continue;
    const std::size_t kernel = kernels.index_of(span.name + span.arguments.at("node_index"),
                                                [&] { return kernel_of(span); });
    profile.runs[begun - 1 - warmup_runs].calls.push_back(
        {kernel, span.start - run_starts[begun - 1], span.duration});
  }
  return profile;
}

}  // namespace nnlap::ort
