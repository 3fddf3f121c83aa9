#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/result/findings.h"

// A cell is one thing that is measured again and again: a model at some shapes, on a backend and a
// device, in a scenario. A generation's setting takes the place of shapes. Results of one cell are
// reruns, or the old and the new of a diff.
namespace nnlap {

// Stays the same from one version of a model to the next.
struct CellName {
  std::string model;
  std::string shapes;
  std::string backend;
  std::string device;
  std::string scenario;

  std::string brief_shapes() const;
  std::string text() const;
  auto operator<=>(const CellName&) const = default;
};

// Up to six shapes in order. More are counted, as in "1x16, 60 × 1x3x0x64", up to five kinds.
std::string shapes_in_brief(std::span<const std::string> shapes);

// "64 in, 32 out, depth 512". A context is named if it has room to spare.
std::string setting_in_brief(const GenerationSetting& setting);

// A result, with its cell and the document that holds it.
struct NamedResult {
  CellName cell;
  const Result* result = nullptr;
  const Findings* document = nullptr;

  std::size_t index() const { return result - document->results.data(); }
};

// Every result, in order. Models that differ but have one name, such as */model.onnx, go by their
// paths.
std::vector<NamedResult> name_results(std::span<const Findings> documents);
std::vector<NamedResult> name_results(std::span<const Findings* const> documents);

// The results that stand for cells: all of a document's, but of a planner's only its choice.
std::span<const Result> cell_results(const Findings& document);

// Those of `named` that stand for cells. A planner's choice goes under the backend "plan".
std::vector<NamedResult> cells_of(std::span<const NamedResult> named);

// The result's error, on one line; empty if there is none.
std::string error_line(const Result& result);

}  // namespace nnlap
