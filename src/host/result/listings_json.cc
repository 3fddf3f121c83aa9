#include "host/result/document.h"
#include "host/result/generation_json.h"
#include "host/result/json.h"

namespace nnlap {
namespace {

using document::add_text;
using document::array_of;
using document::Json;

Json spec_json(const TensorSpec& spec) {
  Json json{{"name", spec.name}, {"type", name_of(spec.type)}};
  if (spec.shape) json["shape"] = *spec.shape;
  if (!spec.has_fixed_shape() && !spec.dimension_names.empty())
    json["dimension_names"] = spec.dimension_names;
  if (spec.sequence) json["sequence"] = true;
  if (spec.has_default) json["has_default"] = true;
  if (spec.bound) json["bound"] = *spec.bound;
  if (const auto& quantization = spec.quantization) {
    json["quantization"] = {{"scale", quantization->scale},
                            {"zero_point", quantization->zero_point},
                            {"channels", quantization->channels}};
  }
  return json;
}

Json tally_json(const OperatorTally& tally) {
  return {{"type", tally.type},
          {"custom", tally.custom},
          {"count", tally.count},
          {"macs", tally.multiply_accumulates},
          {"uncounted", tally.uncounted}};
}

Json signature_json(const SignatureSummary& signature) {
  Json json{{"name", signature.name}};
  add_text(json, "file", signature.file);
  json["inputs"] = array_of(signature.inputs, spec_json);
  if (!signature.optional_inputs.empty())
    json["optional_inputs"] = array_of(signature.optional_inputs, spec_json);
  json["outputs"] = array_of(signature.outputs, spec_json);
  if (const auto& census = signature.census) {
    json["precision"] = signature.precision;
    json["parameters"] = census->parameters;
    json["macs"] = census->multiply_accumulates();
    json["macs_input_shapes"] = signature.counted_shapes;
    json["operators"] = array_of(census->operators, tally_json);
  }
  return json;
}

Json decoder_facts_json(const DecoderFacts& facts) {
  Json json = Json::object();
  add_text(json, "architecture", facts.architecture);
  if (facts.vocabulary) json["vocabulary"] = *facts.vocabulary;
  if (facts.context_limit) json["context_limit"] = *facts.context_limit;
  json["has_tokenizer"] = facts.has_tokenizer;
  json["weight_bytes_per_token"] = facts.weight_bytes_per_token;
  if (facts.cache_bytes_per_token) json["cache_bytes_per_token"] = *facts.cache_bytes_per_token;
  return json;
}

Json status_json(const BackendStatus& backend) {
  Json json{
      {"name", backend.name}, {"available", !backend.unavailable}, {"formats", backend.formats}};
  add_text(json, "version", backend.engine.version);
  add_text(json, "library", backend.engine.library);
  document::add_accelerator(json, backend.engine.adapter, {});
  if (backend.unavailable) document::add_error(json, *backend.unavailable);
  return json;
}

}  // namespace

std::string to_json(const ModelSummary& model) {
  Json json{{"path", model.path}, {"format", model.format}, {"bytes", model.bytes}};
  add_text(json, "producer", model.producer);
  if (model.opset != 0) json["opset"] = model.opset;
  if (model.decoder) json["decoder"] = decoder_facts_json(*model.decoder);
  add_text(json, "why_no_decoder", model.why_no_decoder);
  if (!model.weights.empty())
    json["weights"] = array_of(model.weights, document::weight_tally_json);
  json["signatures"] = array_of(model.signatures, signature_json);
  if (!model.connections.empty()) json["connections"] = model.connections;
  return document::finish({{"model", std::move(json)}});
}

std::string to_json(std::span<const BackendStatus> backends) {
  return document::finish({{"backends", array_of(backends, status_json)}});
}

std::string to_json(std::span<const DeviceStatus> devices) {
  const auto device_status_json = [](const DeviceStatus& status) {
    Json json = status.unavailable ? Json{{"name", status.device.name}}
                                   : document::device_json(status.device);
    json["available"] = !status.unavailable;
    if (status.unavailable) document::add_error(json, *status.unavailable);
    return json;
  };
  return document::finish({{"devices", array_of(devices, device_status_json)}});
}

}  // namespace nnlap
