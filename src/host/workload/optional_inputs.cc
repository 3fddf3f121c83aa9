#include "host/workload/optional_inputs.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/model/optional_inputs.h"
#include "host/inputs/sample_files.h"
#include "host/inputs/sample_folders.h"
#include "host/workload/sample_request.h"

namespace nnlap {
namespace {

// Collects the names that a request gives inputs, whether or not the model has them.
class InputNames {
 public:
  InputNames(const Signature& signature, std::filesystem::path labels)
      : specs_(signature.inputs), outputs_(signature.outputs), labels_(std::move(labels)) {
    specs_.insert(specs_.end(), signature.optional_inputs.begin(), signature.optional_inputs.end());
  }

  void add(const ShapeSweep& sweep) {
    if (sweep.input) names_.push_back(sweep.input->name);
  }

  void add(const PortFeed& feed) { names_.push_back(feed.input.name); }

  void add(const PatternFeed& feed) {
    const std::vector<FeedRequest> requests{feed};
    for (const Feed& each : resolve_feeds(requests, {Side::kOutput, outputs_}, ports()))
      names_.push_back(specs_[each.input].name);
  }

  void add(const TensorRequest& request) {
    for (const auto& reading : request.named) {
      if (!ports().find(reading.port)) continue;
      names_.push_back(reading.port.name);
      return;
    }
    const auto* const path =
        request.unnamed ? std::get_if<std::filesystem::path>(&*request.unnamed) : nullptr;
    if (path != nullptr) add_names_in(*path);
  }

  std::span<const std::string> names() const { return names_; }

 private:
  Ports ports() const { return {Side::kInput, specs_}; }

  // The first sample tells. A later one that has other names is refused as it is read.
  void add_names_in(const std::filesystem::path& path) {
    try {
      Notices unheard;
      const std::filesystem::path file = list_samples(path, labels_, unheard).path_of(0);
      const std::vector<TensorList> samples = read_samples(file, ports(), 0, {}, unheard);
      for (const NamedTensor& tensor : samples.front()) names_.push_back(tensor.name);
    } catch (const Error&) {
      return;  // Reading its tensors will say why.
    }
  }

  std::vector<TensorSpec> specs_;
  std::span<const TensorSpec> outputs_;
  std::filesystem::path labels_;
  std::vector<std::string> names_;
};

}  // namespace

Workload with_named_inputs(Workload workload, const RunRequest& request) {
  auto& [model, signature] = workload.parts.front();
  if (signature.optional_inputs.empty() || workload.parts.size() > 1) return workload;
  InputNames named(signature, labels_file_of(request));
  const auto add = [&](const auto& each) { named.add(each); };
  std::ranges::for_each(request.model.shapes, add);
  std::ranges::for_each(request.later_shapes, add);
  std::ranges::for_each(request.inputs.values, add);
  for (const FeedRequest& feed : request.inputs.feeds) std::visit(add, feed);
  take_optional_inputs(model, signature, named.names());
  workload.wiring = Wiring::straight(signature.inputs.size(), signature.outputs.size());
  return workload;
}

}  // namespace nnlap
