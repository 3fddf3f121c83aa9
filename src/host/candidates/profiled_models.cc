#include "host/candidates/profiled_models.h"

#include <deque>

#include "core/base/atomic_file.h"
#include "core/cutting/assemble.h"
#include "core/cutting/sub_model.h"
#include "core/model/read.h"
#include "host/workload/setup.h"
#include "host/workload/subject.h"

namespace nnlap {
namespace {

class ProfiledModels {
 public:
  ProfiledModels(const Measurement& measurement, std::filesystem::path folder)
      : measurement_(&measurement), folder_(std::move(folder)) {}

  Attribution attribute_kernels(const KernelProfile& kernels) {
    const std::vector<Segment> cuts = cuts_of_plan();
    Attribution attribution = attribute(kernels, cuts.empty() ? models() : models_of(cuts),
                                        measurement_->candidate->plan.wiring);
    if (!cuts.empty()) renumber(cuts, kernels, attribution);
    return attribution;
  }

 private:
  // Empty unless the model is cut.
  std::vector<Segment> cuts_of_plan() const {
    const std::optional<PlanRecord>& plan = measurement_->description.plan;
    if (!plan || plan->placement.is_whole()) return {};
    const auto& [model, signature] = measurement_->setup->workload->parts.front();
    return assemble(CutGraph(model, signature, measurement_->setup->inputs.first_shapes(),
                             plan->placement.tensors),
                    plan->placement)
        .segments;
  }

  std::vector<ProfiledModel> models_of(std::span<const Segment> cuts) {
    std::vector<ProfiledModel> models;
    for (const Segment& cut : cuts) {
      const std::filesystem::path path = folder_ / fmt::format("{}.{}", models.size(), cut.format);
      replace_file(path, standalone_file(measurement_->setup->workload->parts.front().model, cut));
      Part& part = rewritten_.emplace_back(read_model(path));
      part.signature = part.model.signatures.front();
      std::vector<Shape> shapes;
      for (const TensorSpec& input : cut.inputs) shapes.push_back(*input.shape);
      models.push_back({&part.model, &part.signature, values_of(part, shapes)});
    }
    return models;
  }

  // From the numbers of the cuts' operators to those of the model's.
  static void renumber(std::span<const Segment> cuts, const KernelProfile& kernels,
                       Attribution& attribution) {
    for (std::size_t kernel = 0; kernel < kernels.kernels.size(); ++kernel)
      attribution.profile.operators[attribution.rows[kernel]].segment =
          kernels.kernels[kernel].segment;
    for (OperatorTime& row : attribution.profile.operators) {
      if (!row.place) continue;
      const Cut& cut = *cuts[std::exchange(row.place->part, 0)].cut;
      if (row.place->graph == 0) row.place = {0, cut.graph, cut.operators.at(row.place->index)};
    }
  }

  std::vector<ProfiledModel> models() {
    const Setup& setup = *measurement_->setup;
    std::vector<ProfiledModel> models;
    for (const Segment& segment : measurement_->candidate->plan.segments) {
      const Part* part = &setup.workload->parts[models.size()];
      if (const Rewrite* rewrite = traits_of(part->model.format).rewrite;
          rewrite != nullptr && segment.format == name_of(rewrite->target)) {
        // The engine numbers the operators of the file that it was given.
        Part& rewritten = rewritten_.emplace_back(read_model(segment.path), part->signature);
        part = &rewritten;
      }
      const auto shapes = part_shapes(*setup.workload, models.size(), setup.inputs.first_shapes());
      const bool known = !setup.inputs.shapes_vary() && !is_opaque(*setup.workload);
      models.push_back({&part->model, &part->signature,
                        known ? values_of(*part, shapes) : std::vector<TensorSpec>()});
    }
    return models;
  }

  const Measurement* measurement_;
  std::filesystem::path folder_;
  std::deque<Part> rewritten_;
};

}  // namespace

Attribution attribute_to_model(const KernelProfile& kernels, const Measurement& measurement,
                               const std::filesystem::path& folder) {
  return ProfiledModels(measurement, folder).attribute_kernels(kernels);
}

}  // namespace nnlap
