#include <map>
#include <optional>
#include <tuple>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "device/engine/litert/buffer.h"
#include "device/engine/litert/interpreter/interpreter.h"

namespace nnlap::litert::classic {
namespace {

struct CModel;
struct COptions;
struct CInterpreter;
struct CRunner;

struct CApi {
  using FindBuiltin = const Registration*(void*, int, int);
  using FindCustom = const Registration*(void*, const char*, int);

  SharedLibrary library;

  NNLAP_IMPORT(TfLiteVersion, const char*());
  NNLAP_IMPORT(TfLiteModelCreateFromFile, CModel*(const char*));
  NNLAP_IMPORT(TfLiteModelDelete, void(CModel*));
  NNLAP_IMPORT(TfLiteInterpreterOptionsCreate, COptions*());
  NNLAP_IMPORT(TfLiteInterpreterOptionsDelete, void(COptions*));
  NNLAP_IMPORT(TfLiteInterpreterOptionsSetNumThreads, void(COptions*, int));
  NNLAP_IMPORT(TfLiteInterpreterOptionsAddDelegate, void(COptions*, Delegate*));
  NNLAP_IMPORT(TfLiteInterpreterCreate, CInterpreter*(const CModel*, const COptions*));
  NNLAP_IMPORT(TfLiteInterpreterDelete, void(CInterpreter*));
  NNLAP_IMPORT(TfLiteInterpreterResizeInputTensor, Status(CInterpreter*, int, const int*, int));
  NNLAP_IMPORT(TfLiteInterpreterAllocateTensors, Status(CInterpreter*));
  NNLAP_IMPORT(TfLiteInterpreterInvoke, Status(CInterpreter*));
  NNLAP_IMPORT(TfLiteInterpreterGetInputTensor, RawTensor*(const CInterpreter*, int));
  NNLAP_IMPORT(TfLiteInterpreterGetOutputTensor, const RawTensor*(const CInterpreter*, int));
};

// Older libraries lack these, and only a signature of another graph than the first needs them.
struct SignatureApi {
  SharedLibrary library;

  NNLAP_IMPORT(TfLiteInterpreterGetSignatureRunner, CRunner*(const CInterpreter*, const char*));
  NNLAP_IMPORT(TfLiteSignatureRunnerDelete, void(CRunner*));
  NNLAP_IMPORT(TfLiteSignatureRunnerResizeInputTensor,
               Status(CRunner*, const char*, const int*, int));
  NNLAP_IMPORT(TfLiteSignatureRunnerAllocateTensors, Status(CRunner*));
  NNLAP_IMPORT(TfLiteSignatureRunnerInvoke, Status(CRunner*));
  NNLAP_IMPORT(TfLiteSignatureRunnerGetInputTensor, RawTensor*(CRunner*, const char*));
  NNLAP_IMPORT(TfLiteSignatureRunnerGetOutputTensor, const RawTensor*(const CRunner*, const char*));
};

// The library gives the details only on stderr.
void require_done(bool done, const char* action) {
  if (!done) throw engine_error("the Interpreter could not {}", action);
}

template <typename Object>
Object* required(Object* object, const char* action) {
  require_done(object != nullptr, action);
  return object;
}

Handle<COptions> new_c_options(const CApi& api) {
  return {required(api.TfLiteInterpreterOptionsCreate(), "create options"),
          api.TfLiteInterpreterOptionsDelete};
}

Handle<CInterpreter> new_c_interpreter(const CApi& api, CModel* model, COptions* options) {
  return {required(api.TfLiteInterpreterCreate(model, options), "prepare the model"),
          api.TfLiteInterpreterDelete};
}

// The C API has no switch for XNNPACK, but leaves it out of an interpreter whose kernels the caller
// finds. They are found in another interpreter of the same model, which is never allocated.
class BuiltinResolver {
 public:
  BuiltinResolver(const CApi& api, CModel* model, COptions* for_options) {
    const Handle<COptions> options = new_c_options(api);
    api.TfLiteInterpreterOptionsAddDelegate(options.get(), watch_.delegate());
    lender_ = new_c_interpreter(api, model, options.get());
    for (std::size_t graph = 0; graph < watch_.graph_count(); ++graph) {
      for (const Step& step : watch_.steps(graph)) {
        const Registration* const found = step.registration;
        const char* const name = found->custom_name != nullptr ? found->custom_name : "";
        kernels_[{*name == '\0' ? found->code : kCustom, name, found->version}] = found;
      }
    }
    api.library.require<void(COptions*, CApi::FindBuiltin*, CApi::FindCustom*, void*)>(
        "TfLiteInterpreterOptionsSetOpResolver")(for_options, find_builtin, find_custom, this);
  }

 private:
  using Key = std::tuple<int, std::string, int>;  // The code, a custom name, the version.
  static constexpr int kCustom = -1;

  static const Registration* find(void* self, const Key& key) {
    const auto& kernels = static_cast<BuiltinResolver*>(self)->kernels_;
    const auto found = kernels.find(key);
    // A model may list a code that no operator uses, and the Interpreter asks for it all the same.
    static constexpr std::array<Registration, 2> kUnused{};
    return found != kernels.end() ? found->second : kUnused.data();
  }
  static const Registration* find_builtin(void* self, int code, int version) {
    return find(self, {code, "", version});
  }
  static const Registration* find_custom(void* self, const char* name, int version) {
    return find(self, {kCustom, name, version});
  }

  GraphWatch watch_;
  Handle<CInterpreter> lender_;
  std::map<Key, const Registration*> kernels_;
};

class CApiInterpreter final : public Interpreter {
 public:
  CApiInterpreter(const CApi& api, const InterpreterOptions& options, Segment segment)
      : api_(&api),
        options_(&options),
        segment_(std::move(segment)),
        model_(required(api.TfLiteModelCreateFromFile(segment_.path.c_str()), "load the model"),
               api.TfLiteModelDelete) {}

  void start(GraphWatch& watch, Delegate* external) override {
    const Handle<COptions> options = new_c_options(*api_);
    api_->TfLiteInterpreterOptionsSetNumThreads(options.get(), options_->threads);
    api_->TfLiteInterpreterOptionsAddDelegate(options.get(), watch.delegate());
    if (external != nullptr) api_->TfLiteInterpreterOptionsAddDelegate(options.get(), external);
    if (options_->kernels == Kernels::kBuiltin)
      resolver_.emplace(*api_, model_.get(), options.get());
    interpreter_ = new_c_interpreter(*api_, model_.get(), options.get());
    if (segment_.first_graph) return;
    signatures_ = std::make_unique<SignatureApi>(SignatureApi{api_->library});
    runner_ = {required(signatures_->TfLiteInterpreterGetSignatureRunner(
                            interpreter_.get(), segment_.signature.c_str()),
                        "find the signature"),
               signatures_->TfLiteSignatureRunnerDelete};
  }

  void resize(std::size_t input, std::span<const int> dimensions) override {
    const int rank = static_cast<int>(dimensions.size());
    const Status status =
        runner_ ? signatures_->TfLiteSignatureRunnerResizeInputTensor(
                      runner_.get(), segment_.inputs[input].name.c_str(), dimensions.data(), rank)
                : api_->TfLiteInterpreterResizeInputTensor(
                      interpreter_.get(), static_cast<int>(input), dimensions.data(), rank);
    require_done(status == 0, "resize an input");
  }

  void allocate() override {
    const Status status = runner_ ? signatures_->TfLiteSignatureRunnerAllocateTensors(runner_.get())
                                  : api_->TfLiteInterpreterAllocateTensors(interpreter_.get());
    require_done(status == 0, "allocate the model's tensors");
  }

  void invoke() override {
    const Status status = runner_ ? signatures_->TfLiteSignatureRunnerInvoke(runner_.get())
                                  : api_->TfLiteInterpreterInvoke(interpreter_.get());
    require_done(status == 0, "run the model");
  }

  RawTensor& input(std::size_t index) override {
    return *required(runner_ ? signatures_->TfLiteSignatureRunnerGetInputTensor(
                                   runner_.get(), segment_.inputs[index].name.c_str())
                             : api_->TfLiteInterpreterGetInputTensor(interpreter_.get(),
                                                                     static_cast<int>(index)),
                     "find an input");
  }

  const RawTensor& output(std::size_t index) override {
    return *required(runner_ ? signatures_->TfLiteSignatureRunnerGetOutputTensor(
                                   runner_.get(), segment_.outputs[index].name.c_str())
                             : api_->TfLiteInterpreterGetOutputTensor(interpreter_.get(),
                                                                      static_cast<int>(index)),
                     "find an output");
  }

  void write_strings(std::size_t index, const TensorView& strings) override {
    const std::vector<std::byte> packed = pack_strings(strings);
    RawTensor& tensor = input(index);
    api_->library.require<void(std::size_t, RawTensor*)>("TfLiteTensorRealloc")(packed.size(),
                                                                                &tensor);
    require_done(tensor.data != nullptr && tensor.size == packed.size(), "make room for strings");
    copy_bytes(packed, {tensor.data, tensor.size});
  }

 private:
  const CApi* api_;
  const InterpreterOptions* options_;
  Segment segment_;
  Handle<CModel> model_;
  std::optional<BuiltinResolver> resolver_;
  Handle<CInterpreter> interpreter_;
  std::unique_ptr<SignatureApi> signatures_;
  Handle<CRunner> runner_;
};

class CApiRuntime final : public Runtime {
 public:
  CApiRuntime(SharedLibrary library, InterpreterOptions options)
      : api_{std::move(library)}, options_(std::move(options)) {
    if (options_.kernels == Kernels::kReference) {
      throw engine_error("the Interpreter's C API does not offer the reference kernels")
          .with_hint("choose set.kernels=builtin, or use the wheel");
    }
  }

  EngineIdentity identity() const override { return {api_.TfLiteVersion(), api_.library.path()}; }

  bool has_xnnpack() const override {
    return api_.library.find<void()>("TfLiteXNNPackDelegateCreate") != nullptr;
  }

  std::unique_ptr<Interpreter> load(const Segment& segment) override {
    return std::make_unique<CApiInterpreter>(api_, options_, segment);
  }

 private:
  CApi api_;
  InterpreterOptions options_;
};

}  // namespace

bool has_c_api(const SharedLibrary& library) {
  return library.find<void()>("TfLiteInterpreterCreate") != nullptr;
}

std::unique_ptr<Runtime> open_c_api(SharedLibrary library, const InterpreterOptions& options) {
  return std::make_unique<CApiRuntime>(std::move(library), options);
}

}  // namespace nnlap::litert::classic
