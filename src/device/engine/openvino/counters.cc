#include "device/engine/openvino/counters.h"

#include "core/base/text.h"

#if __has_include(<openvino/c/openvino.h>)

namespace nnlap::openvino {
namespace {

// A node that was made as the model was read, and given no name, is numbered as it was made.
std::optional<std::size_t> serial_of(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find('_'));
  if (stem == name || !(contains(stem, "Convolution") || stem == "MatMul")) return std::nullopt;
  return parse_unsigned(name.substr(stem.size() + 1));
}

}  // namespace

Counters read_counters(const Api& api, const ov_infer_request_t* request, std::int64_t runs) {
  ov_profiling_info_list_t list{};
  api.check(api.ov_infer_request_get_profiling_info(request, &list));
  Counters counters{runs};
  for (const ov_profiling_info_t& node : std::span(list.profiling_infos, list.size)) {
    const std::string type = node.node_type;
    // Fused nodes are listed straight after the one that does their work.
    if (node.real_time == 0 && !counters.kernels.empty())
      counters.kernels.back().absorbed_name = node.node_name;
    counters.kernels.push_back({.name = node.node_name,
                                .type = type,
                                .implementation = type + " " + node.exec_type,
                                .inserted = type == "Reorder",
                                .serial = serial_of(node.node_name)});
    counters.means.push_back(node.real_time * 1000);
  }
  api.ov_profiling_info_list_free(&list);
  return counters;
}

KernelProfile profile_between(const Counters& earlier, const Counters& later) {
  KernelProfile profile{KernelProfile::Source::kMeans};
  std::vector<KernelCall>& calls = profile.runs.emplace_back().calls;
  Nanoseconds start = 0;
  for (std::size_t i = 0; i < later.kernels.size(); ++i) {
    const Nanoseconds total = (later.means[i] * later.runs) - (earlier.means.at(i) * earlier.runs);
    const Nanoseconds mean = total / (later.runs - earlier.runs);
    if (mean <= 0) continue;  // The node was fused away, or is too quick to show.
    calls.push_back({profile.kernels.size(), start, mean, false});
    profile.kernels.push_back(later.kernels[i]);
    start += mean;
  }
  return profile;
}

}  // namespace nnlap::openvino

#endif
