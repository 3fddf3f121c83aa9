#include "host/report/terminal/listings.h"

#include <algorithm>
#include <limits>

#include "core/base/text.h"
#include "host/report/text/phrases.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

constexpr std::size_t kEveryLine = std::numeric_limits<std::size_t>::max();

// Some exporters list every weight as an input with a default.
constexpr std::size_t kMostOptionalLines = 12;

std::string spec_text(const TensorSpec& spec) {
  std::string text = fmt::format("{}: {} {}", spec.name, name_of(spec.type), spec.shape_text());
  if (spec.bound) text += ", up to " + format_shape(*spec.bound);
  if (spec.sequence) text += ", a sequence along the first axis";
  if (spec.has_default) text += ", with a default";
  if (const auto& quantization = spec.quantization) {
    text += quantization->channels > 1
                ? fmt::format(", quantised in {} channels", quantization->channels)
                : fmt::format(", scale {:.6g}, zero point {}", quantization->scale,
                              quantization->zero_point);
  }
  return text;
}

std::vector<std::string> spec_lines(std::span<const TensorSpec> specs) {
  std::vector<std::string> lines;
  for (const TensorSpec& spec : specs)
    lines.push_back(fmt::format("{}  {}", lines.size(), spec_text(spec)));
  return lines;
}

std::vector<std::string> unnumbered_lines(std::span<const TensorSpec> specs) {
  std::vector<std::string> lines(specs.size());
  std::ranges::transform(specs, lines.begin(), spec_text);
  return lines;
}

std::string arithmetic_text(const SignatureSummary& signature, const Census& census) {
  std::int64_t uncounted = 0;
  for (const OperatorTally& tally : census.operators) uncounted += tally.uncounted;
  std::string text = format_count(census.multiply_accumulates()) + " multiply-accumulates";
  if (!std::ranges::all_of(signature.inputs, &TensorSpec::has_fixed_shape) &&
      !signature.counted_shapes.empty()) {
    std::vector<std::string> shapes;
    for (const Shape& shape : signature.counted_shapes) shapes.push_back(format_shape(shape));
    shapes.erase(std::ranges::unique(shapes).begin(), shapes.end());
    text += " at " + join(shapes);
  }
  if (uncounted == 0) return text;
  return fmt::format("at least {}; the work of {} is known only at run time", text,
                     count_of(uncounted, "operator"));
}

void write_census(Page& page, const SignatureSummary& signature, const Census& census) {
  std::int64_t operators = 0;
  std::vector<Page::Row> rows{{"Operator", "Count", "MACs", "Share"}};
  for (const OperatorTally& tally : census.operators) {
    operators += tally.count;
    Page::Row& row = rows.emplace_back(Page::Row{tally.type + (tally.custom ? " (custom)" : ""),
                                                 std::to_string(tally.count),
                                                 tally.uncounted != 0 ? "unknown" : "", ""});
    if (tally.multiply_accumulates == 0) continue;
    row[2] = (tally.uncounted != 0 ? "≥ " : "") + format_count(tally.multiply_accumulates);
    row[3] =
        fmt::format("{:.1f}%", 100 * tally.multiply_accumulates / census.multiply_accumulates());
  }
  page.field("Precision", signature.precision);
  page.field("Size", fmt::format("{}, {} parameters", count_of(operators, "operator"),
                                 format_count(static_cast<double>(census.parameters))));
  page.field("Work", arithmetic_text(signature, census));
  page.line();
  page.table(rows, "lrrr");
}

std::string with_hint(const Error& error) {
  return fmt::format("{}{}", on_one_line(error.message()),
                     error.hint().empty() ? "" : "; " + error.hint());
}

}  // namespace

void write_model(Page& page, const ModelSummary& model) {
  page.add(model.path, Tone::kStrong)
      .add(fmt::format(": {}, {}", model.format,
                       format_kilobytes(static_cast<double>(model.bytes) / 1024)));
  if (model.opset != 0) page.add(fmt::format(", opset {}", model.opset));
  page.line(model.producer.empty() ? "" : ", from " + model.producer);
  page.fields("Connects", model.connections, kEveryLine);
  for (const SignatureSummary& signature : model.signatures) {
    page.line();
    if (!signature.file.empty()) page.field("Model", signature.file, Tone::kStrong);
    if (!signature.name.empty()) page.field("Signature", signature.name, Tone::kStrong);
    page.fields("Inputs", spec_lines(signature.inputs), kEveryLine);
    page.fields("Optional", unnumbered_lines(signature.optional_inputs), kMostOptionalLines);
    page.fields("Outputs", spec_lines(signature.outputs), kEveryLine);
    if (signature.census) write_census(page, signature, *signature.census);
  }
}

void write_backends(Page& page, std::span<const BackendStatus> backends) {
  std::vector<Page::Row> rows{{"Backend", "Version", "Opens", ""}};
  for (const BackendStatus& backend : backends) {
    if (const auto& error = backend.unavailable) {
      rows.push_back({backend.name, "missing: " + with_hint(*error)});
    } else {
      const auto& adapter = backend.engine.adapter;
      rows.push_back({backend.name, backend.engine.version, join(backend.formats),
                      adapter ? describe(*adapter) : ""});
      if (adapter) rows.front().back() = "Adapter";
    }
  }
  page.table(rows, "llll");
}

void write_devices(Page& page, std::span<const DeviceStatus> devices) {
  std::vector<Page::Row> rows{
      {"Device", "Model", "Processor", "Cores", "Governor", "Temperature", "Battery"}};
  for (const auto& [device, unavailable] : devices) {
    if (unavailable) {
      rows.push_back({device.name, with_hint(*unavailable)});
      continue;
    }
    std::vector<std::string> clusters;
    for (const auto& [cpus, megahertz] : device.clusters)
      clusters.push_back(format_cpus(cpus) +
                         (megahertz ? fmt::format(" at {:.2f} GHz", *megahertz / 1000) : ""));
    rows.push_back({device.name,
                    device.model + (device.android.empty() ? "" : ", Android " + device.android),
                    describe_processor(device), join(clusters, "; "), join(device.governors),
                    device.celsius ? fmt::format("{:.0f} °C", *device.celsius) : "",
                    device.battery ? fmt::format("{:.0f}%{}", device.battery->percent,
                                                 device.battery->powered ? ", plugged in" : "")
                                   : ""});
  }
  page.table(rows, "lllllll");
}

}  // namespace nnlap
