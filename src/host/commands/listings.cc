#include "host/commands/listings.h"

#include <algorithm>

#include "core/model/gguf/decoder.h"
#include "host/transport/adb.h"
#include "host/workload/optional_inputs.h"
#include "host/workload/subject.h"

namespace nnlap {
namespace {

SignatureSummary summarize_part(const Part& part, const std::optional<std::vector<Shape>>& shapes) {
  const Signature& signature = part.signature;
  SignatureSummary summary{.name = signature.name,
                           .inputs = signature.inputs,
                           .outputs = signature.outputs,
                           .optional_inputs = signature.optional_inputs};
  if (!has_graph(part.model.format)) return summary;
  const std::vector<TensorSpec> values = values_of(part, shapes);
  summary.counted_shapes = shapes.value_or(std::vector<Shape>());
  summary.precision = analyse_behaviour(part.model, signature, values).precision();
  summary.census = take_census(part.model, signature, values);
  return summary;
}

// Empty if some input's rank is unknown.
std::vector<Shape> shapes_to_count(const Workload& workload, const ModelRequest& request) {
  const std::vector<TensorSpec> inputs = workload.inputs();
  const Ports ports{Side::kInput, inputs};
  const auto settings = expand_sweeps(request.shapes, request.dimensions, ports);
  if (settings.size() > 1) throw usage_error("inspect takes one shape for each input, not a list");
  const bool ranked =
      std::ranges::all_of(narrow(inputs, settings.front()),
                          [](const TensorSpec& spec) { return spec.shape.has_value(); });
  return ranked ? settle_shapes(ports, settings.front()).shapes : std::vector<Shape>();
}

void add_signatures(const Workload& workload, const ModelRequest& request, ModelSummary& summary) {
  const std::vector<Shape> shapes = shapes_to_count(workload, request);
  for (std::size_t i = 0; i < workload.parts.size(); ++i) {
    const Part& part = workload.parts[i];
    SignatureSummary& signature =
        summary.signatures.emplace_back(summarize_part(part, part_shapes(workload, i, shapes)));
    if (workload.package) signature.file = std::filesystem::path(part.model.file.path()).filename();
  }
}

void add_decoder(const Model& model, ModelSummary& summary) {
  try {
    summary.weights = summary.decoder.emplace(describe_decoder(model)).weights;
  } catch (const Error& error) {
    // Few models in the other formats are meant to be decoders.
    if (traits_of(model.format).only_generates) summary.why_no_decoder = error.message();
    if (model.format == ModelFormat::kGguf) summary.weights = gguf::tally_weights(model);
  }
}

}  // namespace

ModelSummary inspect_model(const ModelRequest& request, Observer& observer) {
  const CompileTarget target{describe_device(allowed_cpus()), {}, [&] {
                               observer.on_progress("compiling", std::nullopt);
                             }};
  Workload workload =
      with_named_inputs(open_workload(request.path, request.signature, target), {.model = request});
  Part& first = workload.parts.front();
  ModelSummary summary{workload.path, workload.format, first.model.producer, first.model.opset};
  for (const Part& part : workload.parts) {
    summary.bytes += workload.compilation ? std::filesystem::file_size(workload.path)
                                          : part.model.file.bytes().size();
    for (const MappedFile& weights : part.model.weight_files)
      summary.bytes += weights.bytes().size();
  }
  for (const Link& link : workload.wiring.links) {
    summary.connections.push_back(format_port(link.from) + " -> " + format_port(link.to));
  }

  if (workload.parts.size() == 1) add_decoder(first.model, summary);
  if (workload.parts.size() == 1 && traits_of(first.model.format).only_generates) return summary;

  add_signatures(workload, request, summary);
  const bool one_chosen =
      !request.signature.empty() || !request.shapes.empty() || !request.dimensions.empty();
  if (one_chosen || workload.parts.size() > 1) return summary;
  for (const Signature& other : std::span(first.model.signatures).subspan(1)) {
    first.signature = other;
    workload.wiring = Wiring::straight(other.inputs.size(), other.outputs.size());
    add_signatures(workload, request, summary);
  }
  return summary;
}

std::vector<DeviceStatus> list_devices(std::vector<Device> devices, RunnerOptions options) {
  if (devices.empty()) {
    devices.emplace_back();
    for (const adb::Attached& attached : adb::list_attached())
      devices.push_back({Device::Kind::kAdb, attached.serial});
  }
  options.exclusive = false;
  options.needs_engines = false;
  std::vector<DeviceStatus> listed;
  for (const Device& device : devices) {
    options.device = device;
    try {
      listed.push_back({Runner(options, silent_observer()).device()});
    } catch (const Error& error) {
      listed.push_back({{.name = device.text()}, error});
    }
  }
  return listed;
}

}  // namespace nnlap
