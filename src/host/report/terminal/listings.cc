#include "host/report/terminal/listings.h"

#include <algorithm>
#include <climits>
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

std::string size_text(std::int64_t bytes) {
  constexpr std::int64_t kKilobyte = 1024;
  if (bytes < kKilobyte) return count_of(bytes, "byte");
  return format_kilobytes(static_cast<double>(bytes) / kKilobyte);
}

void write_decoder_facts(Page& page, const DecoderFacts& facts) {
  page.field("Decoder",
             facts.architecture.empty() ? "of no named architecture" : facts.architecture);
  if (facts.context_limit)
    page.field("Context", "up to " + count_of(*facts.context_limit, "token"));
  if (facts.vocabulary) {
    page.field("Vocabulary",
               fmt::format("{}, with {} tokenizer", count_of(*facts.vocabulary, "token"),
                           facts.has_tokenizer ? "its" : "no"));
  }
  std::string step = fmt::format("reads {} of weights", size_text(facts.weight_bytes_per_token));
  if (facts.cache_bytes_per_token)
    step += fmt::format(", and adds {} to the cache", size_text(*facts.cache_bytes_per_token));
  page.field("A token", step);
}

void write_weight_types(Page& page, std::span<const WeightTally> weights) {
  std::vector<Page::Row> rows{{"Type", "Tensors", "Parameters", "Size", "Bits each"}};
  for (const WeightTally& tally : weights) {
    const auto parameters = static_cast<double>(tally.parameters);
    const double bits = CHAR_BIT * static_cast<double>(tally.bytes) / std::max(1.0, parameters);
    rows.push_back({tally.type, std::to_string(tally.tensors), format_count(parameters),
                    size_text(tally.bytes), fmt::format("{:.2f}", bits)});
  }
  page.line();
  page.table(rows, "lrrrr");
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
  if (model.decoder || !model.why_no_decoder.empty()) page.line();
  if (model.decoder) write_decoder_facts(page, *model.decoder);
  if (!model.why_no_decoder.empty()) page.field("Decoder", model.why_no_decoder);
  if (!model.weights.empty()) write_weight_types(page, model.weights);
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
