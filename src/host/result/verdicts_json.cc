#include "host/result/accuracy_json.h"
#include "host/result/document.h"

namespace nnlap {
namespace {

using document::add_text;
using document::array_of;
using document::Json;

Json agreement_json(const OutputAgreement& output) {
  Json json{{"name", output.name}, {"status", name_of(output.status)}};
  add_text(json, "reason", output.reason);
  add_text(json, "through", output.through);
  if (const auto& closeness = output.closeness) {
    json["unequal"] = closeness->unequal;
    json[output.in_steps ? "max_error_steps" : "max_error"] = closeness->max_error;
    json["relative_error"] = closeness->relative_error;
    json["cosine"] = closeness->cosine;
  }
  if (output.top)
    json.update({{"top1_agreement", output.top->first}, {"top5_agreement", output.top->five}});
  return json;
}

Json check_json(const Check& check, std::string_view status) {
  Json json{{"status", status}};
  add_text(json, "against", check.against);
  add_text(json, "reason", check.reason);
  if (check.samples != 0) json["samples"] = check.samples;
  if (check.probes != 0) json["probes"] = check.probes;
  if (check.is_reference) json["is_reference"] = true;
  json["outputs"] = array_of(check.outputs, agreement_json);
  return json;
}

Json output_print_json(const OutputPrint& print) {
  Json json{{"name", print.name}, {"hash", print.hash}, {"elements", print.elements}};
  if (print.decided) json["decided"] = true;
  if (!print.sums.empty())
    json.update({{"nans", print.nans}, {"length", print.length}, {"sums", print.sums}});
  return json;
}

Json fingerprint_json(const Fingerprint& fingerprint) {
  return {{"inputs", fingerprint.inputs},
          {"samples", fingerprint.samples},
          {"outputs", array_of(fingerprint.outputs, output_print_json)}};
}

Json expected_output_json(const OutputExpectation& output) {
  Json json{{"name", output.name},
            {"status", output.met() ? "pass" : "mismatch"},
            {"source", output.source},
            {"atol", output.tolerance.absolute},
            {"rtol", output.tolerance.relative},
            {"elements", output.elements},
            {"mismatches", output.mismatches}};
  add_text(json, "reason", output.problem);
  if (const auto& worst = output.worst) {
    json["worst"] = {{"sample", worst->sample},
                     {"position", worst->position},
                     {"actual", worst->actual},
                     {"expected", worst->expected},
                     {"error", worst->error}};
  }
  return json;
}

Json divergence_json(const Divergence& divergence) {
  Json json{{"found", divergence.index.has_value()}, {"reason", divergence.reason}};
  if (!divergence.index) return json;
  json.update({{"against", divergence.against},
               {"index", *divergence.index},
               {"type", divergence.type},
               {"name", divergence.name},
               {"only_when_fused", divergence.only_when_fused}});
  return json;
}

}  // namespace

void document::add_verdicts(Json& json, const Result& result, Extent extent) {
  if (const auto status = result.check_status(); !status.empty())
    json["check"] = check_json(result.check, status);
  if (result.accuracy) json["accuracy"] = accuracy_json(*result.accuracy, extent);
  if (extent == Extent::kWhole && !result.error && !result.fingerprints.empty())
    json["fingerprints"] = array_of(result.fingerprints, fingerprint_json);
  if (const auto& expectation = result.expectation) {
    json["expect"] = {{"status", result.expect_status()},
                      {"samples", expectation->samples},
                      {"outputs", array_of(expectation->outputs, expected_output_json)}};
  }
  if (result.divergence) json["divergence"] = divergence_json(*result.divergence);
}

}  // namespace nnlap
