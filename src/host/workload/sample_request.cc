#include "host/workload/sample_request.h"

#include <algorithm>

#include "host/inputs/tokenizer.h"

namespace nnlap {
namespace {

bool dumps_every_sample(std::span<const DumpRequest> dumps, const Ports& ports) {
  return std::ranges::any_of(dumps, [&](const DumpRequest& dump) {
    return resolve_dump(dump, ports).layout == DumpTarget::Layout::kSampleFolder;
  });
}

}  // namespace

void complete_sample_request(const Interface& interface, RunRequest& request) {
  InputRequest& inputs = request.inputs;
  if (inputs.tokenizer.empty()) inputs.tokenizer = find_tokenizer(request.model.path);
  // Expected outputs and dumps line up with the user's files by their numbers.
  inputs.holds_few = (inputs.holds_few || request.outputs.accuracy.is_asked()) &&
                     request.outputs.expected.empty() &&
                     !dumps_every_sample(request.input_dumps, interface.input_ports()) &&
                     !dumps_every_sample(request.outputs.dumps, interface.output_ports());
}

std::filesystem::path labels_file_of(const RunRequest& request) {
  const std::optional<LabelSource>& labels = request.outputs.accuracy.labels;
  const auto* const file = labels ? std::get_if<std::filesystem::path>(&*labels) : nullptr;
  return file != nullptr ? *file : std::filesystem::path();
}

}  // namespace nnlap
