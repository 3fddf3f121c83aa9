#include "device/engine/executorch/engine.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/handle.h"
#include "core/base/text.h"
#include "core/model/pte/values.h"
#include "core/model/pte/weight_files.h"
#include "device/engine/executorch/delegation.h"
#include "device/engine/executorch/memory_order.h"
#include "device/engine/executorch/options.h"
#include "device/engine/executorch/recorder.h"

namespace nnlap::executorch {
namespace {

// What a session needs of the file, besides what the runtime reads itself.
struct Source {
  pte::Method method;
  std::vector<std::string> weight_files;
};

Source read_source(const Segment& segment) {
  const MappedFile file(segment.path);
  GraphAllowance allowance;
  pte::Program program = pte::read_program(file.bytes(), allowance);
  const auto method = std::ranges::find(program.methods, segment.signature, &pte::Method::name);
  if (method == program.methods.end())
    throw usage_error("the program has no method named '{}'", segment.signature);
  require_backends(*method);
  Source source{std::move(*method)};
  for (const MappedFile& weights :
       pte::find_weight_files(segment.path, std::move(program.missing_keys), allowance))
    source.weight_files.push_back(weights.path());
  return source;
}

const Shape& largest_shape(const TensorSpec& spec) {
  return spec.bound ? *spec.bound : *spec.shape;
}

AlignedBuffer room_for(const TensorSpec& spec) {
  if (size_of(spec.type) == 0)
    throw engine_error("{} is of {}, which nnlap cannot hold", spec.name, name_of(spec.type));
  return AlignedBuffer(byte_size(spec.type, largest_shape(spec)));
}

// The runtime compares only the number of elements, but planned its memory for each bound.
void require_fit(const TensorSpec& spec, const Shape& shape) {
  if (spec.admits(shape) && std::ranges::equal(shape, largest_shape(spec), std::less_equal()))
    return;
  throw usage_error("{} was exported for {}{}, and cannot be {}", spec.name,
                    spec.bound ? "up to " : "", format_shape(largest_shape(spec)),
                    format_shape(shape));
}

class ExecuTorchSession final : public Session {
 public:
  ExecuTorchSession(const Api& api, const Segment& segment)
      : api_(&api), wanted_(options_of(segment.backend)), source_(read_source(segment)) {
    if (!segment.profile_folder.empty()) recorder_.emplace(source_.method);
    std::vector<const char*> weights;
    for (const std::string& file : source_.weight_files) weights.push_back(file.c_str());
    weights.push_back(nullptr);
    const char* error = nullptr;
    session_ = Handle<EtSession>::make(api.nnlap_et_close, [&](auto out) {
      error = api.nnlap_et_open(segment.path.c_str(), weights.data(),
                                recorder_ ? recorder_->listener() : EtListener{}, out);
    });
    check(error, "load the program");
  }

  // The memory was planned at export, for the largest shapes.
  void prepare(const InputShapes& shapes) override {
    const pte::Method& method = source_.method;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (shapes[i]) require_fit(method.inputs[i].spec, *shapes[i]);
    }
    options_ = apply(*api_, wanted_);
    check(api_->nnlap_et_load_method(session_.get(), method.name.c_str()), "load the method");
    for (const pte::MethodPort& port : method.inputs) {
      Input& input = inputs_.emplace_back(Input{room_for(port.spec)});
      if (port.is_callers && port.is_written) input.working_copy = room_for(port.spec);
    }
    for (const pte::MethodPort& port : method.outputs) {
      Output& output = outputs_.emplace_back();
      if (!port.is_callers) continue;
      output.memory = room_for(port.spec);
      const std::span<std::byte> bytes = output.memory.bytes();
      check(api_->nnlap_et_set_output(session_.get(), port.position, bytes.data(), bytes.size()),
            "take an output buffer");
    }
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    const pte::MethodPort& port = source_.method.inputs[index];
    Input& input = inputs_[index];
    if (tensor.type != port.spec.type) {
      throw usage_error("{} needs type {}, but got {}", port.spec.name, name_of(port.spec.type),
                        name_of(tensor.type));
    }
    if (tensor.shape != input.shape) {
      require_fit(port.spec, tensor.shape);
      const std::vector<std::int32_t> sizes(tensor.shape.begin(), tensor.shape.end());
      const AlignedBuffer& memory = input.working_copy ? *input.working_copy : input.memory;
      check(api_->nnlap_et_set_input(session_.get(), port.position, sizes.data(),
                                     memory.bytes().data()),
            "take an input");
      input.shape = tensor.shape;
      input.size = tensor.bytes.size();
    }
    copy_into_order(tensor, port.memory_order, input.memory.bytes());
  }

  void run() override {
    if (is_recording_) recorder_->start_run();
    for (const Input& input : inputs_) {
      if (input.working_copy)
        std::memcpy(input.working_copy->bytes().data(), input.memory.bytes().data(), input.size);
    }
    check(api_->nnlap_et_run(session_.get()), "run the model");
  }

  TensorView output(std::size_t index) override {
    const pte::MethodPort& port = source_.method.outputs[index];
    const EtOutput found = api_->nnlap_et_output(session_.get(), port.position);
    TensorView view{pte::scalar_type(found.type), {found.sizes, found.sizes + found.rank}};
    view.bytes = {static_cast<const std::byte*>(found.data), byte_size(view.type, view.shape)};
    if (port.memory_order.empty()) return view;
    return outputs_[index].row_major.emplace(copy_out_of_order(view, port.memory_order)).view();
  }

  EffectiveSettings settings() override {
    EffectiveSettings settings{.threads = options_->threads,
                               .delegation = delegation_of(source_.method),
                               .details = describe(*options_)};
    settings.native = settings.details;
    settings.native["num_threads"] = std::to_string(options_->threads);
    std::vector<std::string> names;
    for (const std::filesystem::path file : source_.weight_files) names.push_back(file.filename());
    if (!names.empty()) settings.details["weights"] = join(names);
    return settings;
  }

  void start_profile() override { is_recording_ = true; }
  KernelProfile finish_profile() override { return recorder_->finish(); }

 private:
  struct Input {
    AlignedBuffer memory;                       // What was set. No run changes it.
    std::optional<AlignedBuffer> working_copy;  // For a method that writes to the caller's memory.
    std::optional<Shape> shape;
    std::size_t size = 0;
  };
  struct Output {
    AlignedBuffer memory{0};  // Where the runtime has none.
    std::optional<Tensor> row_major;
  };

  const Api* api_;
  EtOptions wanted_;
  Source source_;
  std::optional<Recorder> recorder_;
  bool is_recording_ = false;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
  std::shared_ptr<const EtOptions> options_;  // They must outlive the method.
  Handle<EtSession> session_;
};

class ExecuTorchEngine final : public Engine {
 public:
  explicit ExecuTorchEngine(const std::string& file) : api_(load_api(file)), file_(file) {}

  EngineIdentity identity() const override { return {api_.version, file_}; }

  std::unique_ptr<Session> load(const Segment& segment) override {
    return std::make_unique<ExecuTorchSession>(api_, segment);
  }

 private:
  Api api_;
  std::string file_;
};

}  // namespace

std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file) {
  options_of(spec);  // A wrong setting is refused before anything is loaded.
  return std::make_unique<ExecuTorchEngine>(file);
}

}  // namespace nnlap::executorch
