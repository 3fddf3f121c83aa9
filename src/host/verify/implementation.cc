#include "host/verify/implementation.h"

#include <numeric>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/model/read.h"
#include "host/verify/comparable.h"

namespace nnlap::verify {
namespace {

constexpr std::size_t kMostRememberedBytes = std::size_t{256} << 20U;

bool can_be_looked_into(const Workload& workload) {
  const auto is_straight = [](std::span<const Port> ports, std::size_t count) {
    return ports.size() == count && std::ranges::is_sorted(ports);
  };
  const Part& part = workload.parts.front();
  return workload.parts.size() == 1 && has_graph(part.model.format) &&
         is_straight(workload.wiring.inputs, part.signature.inputs.size()) &&
         is_straight(workload.wiring.outputs, part.signature.outputs.size());
}

Tensors hold_all(std::vector<Tensor> tensors) {
  Tensors held;
  for (Tensor& tensor : tensors) held.emplace_back(std::move(tensor));
  return held;
}

}  // namespace

std::string hash_of(const Tensors& tensors) {
  std::vector<std::span<const std::byte>> pieces;
  for (const HeldTensor& tensor : tensors) {
    pieces.push_back(std::as_bytes(std::span(name_of(tensor->type))));
    pieces.push_back(std::as_bytes(std::span(tensor->shape)));
    pieces.push_back(tensor->bytes);
  }
  return content_hash(pieces);
}

Tensors column_of(std::span<const Tensors> samples, std::size_t index) {
  Tensors column;
  for (const Tensors& sample : samples) column.push_back(sample[index]);
  return column;
}

Implementation::Implementation(Source source, Evaluator session) : source_(std::move(source)) {
  if (session && !behaviour().stateful) sessions_[{}] = std::move(session);
  if (!can_be_looked_into(workload())) return;
  const Part& part = workload().parts.front();
  anatomy_.emplace(part, infer_values(part.model, part.signature, inputs().first_shapes()));
}

std::optional<ElementType> Implementation::float_type() const {
  const bool lowered = source_.float_type && *source_.float_type != ElementType::kF32;
  return lowered ? source_.float_type : behaviour().float_type;
}

std::vector<Coding> Implementation::codings(std::span<const ValueId> inner) const {
  std::vector<Coding> codings;
  for (const TensorSpec& spec : interface().outputs) {
    Coding coding = anatomy_ ? anatomy_->coding_of(anatomy_->graph().outputs[codings.size()])
                             : Coding{.step = spec.quantization ? spec.quantization->scale : 0};
    coding.spec = spec;
    codings.push_back(std::move(coding));
  }
  for (const ValueId id : inner) codings.push_back(anatomy_->coding_of(id));
  return codings;
}

Implementation::View Implementation::view_of(std::span<const ValueId> inner) const {
  View view{.ports = std::vector<std::size_t>(interface().outputs.size()),
            .codings = codings(inner)};
  std::iota(view.ports.begin(), view.ports.end(), 0);
  if (!anatomy_) return view;
  view.ids = anatomy_->graph().outputs;
  std::vector<ValueId> made = view.ids;
  for (const ValueId id : inner) {
    view.ids.push_back(id);
    view.ports.push_back(std::ranges::find(made, id) - made.begin());
    if (view.ports.back() < made.size()) continue;
    made.push_back(id);
    view.extra.push_back(id);
  }
  return view;
}

Tensors Implementation::evaluate(const View& view, const Tensors& sample) {
  // A session that throws is dead, so it is put back only after its run.
  Evaluator session = std::exchange(sessions_[view.extra], nullptr);
  if (!session) session = source_.open(view.extra);
  Tensors made;
  const Nanoseconds time = time_of([&] { made = session(sample); });
  run_time_ = run_time_ == 0 ? time : std::min(run_time_, time);
  sessions_[view.extra] = std::move(session);

  std::vector<Tensor> tensors;
  for (const std::size_t port : view.ports) {
    const TensorSpec& spec = view.codings[tensors.size()].spec;
    blank_padding(interface(), sample, spec, tensors.emplace_back(made.at(port).view()));
  }
  if (anatomy_) blank_unwritten(*anatomy_, view.ids, tensors);
  return hold_all(std::move(tensors));
}

std::vector<Tensors> Implementation::run(std::span<const Tensors> samples,
                                         std::span<const ValueId> inner) {
  const View view = view_of(inner);
  const bool stateful = behaviour().stateful;
  // Beside the model's own, one session with inner tensors is kept, since each holds the weights.
  std::erase_if(sessions_, [&](const auto& entry) {
    return stateful || (!view.extra.empty() && !entry.first.empty() && entry.first != view.extra);
  });
  std::vector<Tensors> results;
  for (const Tensors& sample : samples) {
    const std::string hash = hash_of(sample);
    if (const auto known = remembered_.find({view.ids, hash}); known != remembered_.end()) {
      results.push_back(known->second);
    } else {
      remember(view, hash, results.emplace_back(evaluate(view, sample)));
    }
  }
  return results;
}

Evaluator Implementation::evaluator() {
  return [this](const Tensors& sample) {
    Evaluator session = std::exchange(sessions_[{}], nullptr);
    if (behaviour().stateful) session = nullptr;
    if (!session) session = source_.open({});
    Tensors outputs = session(sample);
    sessions_[{}] = std::move(session);
    return outputs;
  };
}

void Implementation::remember(const View& view, const std::string& sample, const Tensors& tensors) {
  for (const HeldTensor& tensor : tensors) remembered_bytes_ += tensor->bytes.size();
  if (!behaviour().stateful && remembered_bytes_ <= kMostRememberedBytes)
    remembered_.try_emplace({view.ids, sample}, tensors);
}

void Implementation::forget() {
  remembered_.clear();
  remembered_bytes_ = 0;
}

void Implementation::try_ahead(std::span<const Tensors> samples, std::span<const ValueId> inner) {
  if (behaviour().stateful || remembered_bytes_ > kMostRememberedBytes) return;
  try {
    const std::vector<Tensors> results = run(samples, inner);
    const View own = view_of({});
    for (std::size_t i = 0; i < samples.size(); ++i)
      remember(own, hash_of(samples[i]),
               {results[i].begin(), results[i].begin() + std::ssize(own.ports)});
  } catch (const Error&) {
    return;  // The outputs are still to be had by themselves.
  }
}

std::vector<Tensors> Implementation::run_cut(const Cut& cut, std::span<const Tensors> samples) {
  const auto shape_of = [](const HeldTensor& tensor) { return tensor->shape; };
  std::vector<Tensors> results;
  Evaluator session;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (i == 0 || !std::ranges::equal(samples[i], samples[i - 1], {}, shape_of, shape_of))
      session = source_.open_cut(cut, samples[i]);
    std::vector<Tensor> tensors;
    for (const HeldTensor& tensor : session(samples[i])) tensors.emplace_back(tensor.view());
    blank_unwritten(*anatomy_, cut.outputs, tensors);
    results.push_back(hold_all(std::move(tensors)));
  }
  return results;
}

}  // namespace nnlap::verify
