#include "host/report/documents/dot.h"

#include "core/base/text.h"
#include "host/report/text/escapes.h"
#include "host/report/text/page.h"
#include "host/report/text/phrases.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

// Okabe and Ito's colours, lightened to take black text.
constexpr std::array kBackendColours{"#a9d6f2", "#f5d08a", "#9ad9c4", "#e6bfd6",
                                     "#f6f0a0", "#eeb18a", "#8fb8d9", "#cccccc"};

constexpr std::size_t kLongestDrawnName = 40;

// In a label, a backslash starts an escape and an ampersand an entity.
std::string dot_label(std::initializer_list<std::string> lines) {
  std::string label;
  for (const std::string& line : lines) {
    if (line.empty()) continue;
    if (!label.empty()) label += "\\n";
    for (const char character : printable(line)) {
      if (character == '"' || character == '\\') label += '\\';
      label += character == '&' ? "&amp;" : std::string(1, character);
    }
  }
  return "label=\"" + label + "\"";
}

class DotWriter {
 public:
  explicit DotWriter(const Result& result)
      : result_(&result),
        drawing_(&*result.drawing),
        plan_(result.backend.plan ? &*result.backend.plan : nullptr) {
    for (const TransferRecord& record :
         plan_ != nullptr ? plan_->transfers : std::span<const TransferRecord>())
      transfers_[{record.link.from.segment, record.link.to.segment, record.tensor}] = &record;
    if (!result.profile) return;
    for (const OperatorTime& row : result.profile->operators) {
      if (row.place) times_[{row.place->part, row.place->index}] = &row;
    }
  }

  std::string write() && {
    const Result& result = *result_;
    add("digraph model {{\n  {}; labelloc=t; fontname=sans;\n",
        dot_label({result.model.path + " on " + describe(result.backend),
                   result.timing ? format_time(result.timing->summary.median) + " median" : ""}));
    add("  node [fontname=sans, fontsize=10, shape=box, style=\"rounded,filled\", "
        "fillcolor=white];\n");
    add("  edge [fontname=sans, fontsize=9];\n");
    std::map<std::optional<std::size_t>, std::vector<std::size_t>> by_segment;
    for (std::size_t node = 0; node < drawing_->nodes.size(); ++node)
      by_segment[drawing_->nodes[node].segment].push_back(node);
    for (const auto& [segment, nodes] : by_segment) {
      if (segment) open_segment(*segment);
      for (const std::size_t node : nodes) write_node(node);
      if (segment) add("  }}\n");
    }
    for (const Drawing::Edge& edge : drawing_->edges) write_edge(edge);
    return std::move(text_) + "}\n";
  }

 private:
  template <typename... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    text_ += fmt::format(format, std::forward<Args>(args)...);
  }

  void open_segment(std::size_t index) {
    const SegmentRecord segment =
        plan_ != nullptr ? plan_->segments.at(index) : SegmentRecord{result_->backend.spec};
    const std::string backend = segment.backend.text();
    const std::size_t colour =
        colours_.try_emplace(backend, colours_.size()).first->second % kBackendColours.size();
    const bool parallel = plan_ != nullptr && has_lanes(plan_->placement.executor);
    add("  subgraph cluster_{} {{\n    {}; fontsize=11; style=filled; color=\"{}\";\n", index,
        dot_label({fmt::format("segment {}{}", index,
                               parallel ? fmt::format(", worker {}", segment.lane) : ""),
                   backend,
                   segment.times
                       ? fmt::format("{}, after a transfer of {}", format_time(segment.times->time),
                                     format_time(segment.times->transfer))
                       : ""}),
        kBackendColours.at(colour));
  }

  void write_node(std::size_t index) {
    const Drawing::Node& node = drawing_->nodes[index];
    const std::string name = last_characters(node.name, kLongestDrawnName);
    if (!node.segment) {
      add("  n{} [{}, shape=ellipse];\n", index, dot_label({name}));
      return;
    }
    const auto row = times_.find({node.part, node.index});
    const std::string time = row == times_.end()
                                 ? ""
                                 : (row->second->mapping == Mapping::kGuess ? "~" : "") +
                                       format_time(row->second->time) + " profiled";
    add("    n{} [{}];\n", index,
        dot_label({fmt::format("{} {}", node.index, node.type), name, time}));
  }

  void write_edge(const Drawing::Edge& edge) {
    const auto from = drawing_->nodes[edge.from].segment;
    const auto to = drawing_->nodes[edge.to].segment;
    const bool crosses = from && to && from != to;
    std::string transfer;
    if (const auto found =
            crosses ? transfers_.find({*from, *to, edge.tensor.name}) : transfers_.end();
        found != transfers_.end()) {
      const TransferRecord& record = *found->second;
      const std::string size =
          record.bytes ? format_kilobytes(static_cast<double>(*record.bytes) / 1024) + ", " : "";
      transfer = size + (plan_->is_copied(record).value_or(true) ? "copied" : "no copy");
    }
    add("  n{} -> n{} [{}{}];\n", edge.from, edge.to,
        dot_label({edge.tensor.shape ? edge.tensor.shape_text() : "", transfer}),
        crosses ? ", penwidth=2.5" : "");
  }

  const Result* result_;
  const Drawing* drawing_;
  const PlanRecord* plan_;
  std::map<std::tuple<std::size_t, std::size_t, std::string>, const TransferRecord*> transfers_;
  std::map<std::pair<std::size_t, std::size_t>, const OperatorTime*> times_;
  std::map<std::string, std::size_t> colours_;
  std::string text_;
};

}  // namespace

std::string to_dot(const Result& result) { return DotWriter(result).write(); }

}  // namespace nnlap
