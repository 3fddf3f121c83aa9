#include "device/engine/genai/engine.h"

#include <algorithm>
#include <cstdlib>

#include "core/base/packages.h"
#include "core/model/onnx/tensor_proto.h"
#include "core/model/weights.h"
#include "device/engine/decoder.h"
#include "device/engine/genai/folder.h"
#include "device/engine/genai/tokenizer.h"
#include "device/engine/ort/api.h"

namespace nnlap::genai {
namespace {

namespace fs = std::filesystem;

// Each step is AppendTokens. GenerateNextToken runs the model in the same way, but samples too, and
// stops at an end of text.
class GenaiDecoder final : public Decoder {
 public:
  GenaiDecoder(const Api& api, const Model& model, Options options, std::string runtime_version)
      : api_(&api),
        folder_(api, model, std::move(options)),
        runtime_version_(std::move(runtime_version)),
        chunk_size_(folder_.options().chunk_size()),
        model_(folder_.load_model(model)) {}

  void prepare(std::int64_t context) override {
    context_ = context;
    params_ =
        api_->make(api_->OgaDestroyGeneratorParams, api_->OgaCreateGeneratorParams, model_.get());
    api_->check(api_->OgaGeneratorParamsSetSearchNumber(params_.get(), "max_length",
                                                        static_cast<double>(context)));
    start_anew();
  }

  // GenAI itself cuts only a generator's first prompt into chunks.
  void append(std::span<const TokenId> tokens) override {
    scores_ = {};
    while (!tokens.empty()) {
      const std::int64_t count = std::min<std::int64_t>(chunk_size_, std::ssize(tokens));
      api_->check(api_->OgaGenerator_AppendTokens(generator_.get(), tokens.data(), count));
      tokens = tokens.subspan(count);
      most_held_ = std::max(most_held_, (2 * length_) + count);
      length_ += count;
    }
    scores_ = api_->make(api_->OgaDestroyTensor, api_->OgaGenerator_GetLogits, generator_.get());
  }

  std::span<const float> logits() override {
    void* data = nullptr;
    api_->check(api_->OgaTensorGetData(scores_.get(), &data));
    return {static_cast<const float*>(data), static_cast<std::size_t>(folder_.config().vocabulary)};
  }

  // GenAI refuses to cut a recurrent state, or a window that has moved on, and may be halfway
  // through by then. Some models it does not even empty.
  bool rewind(std::int64_t length) override {
    if (length > 0 && api_->succeeded(api_->OgaGenerator_RewindTo(generator_.get(), length))) {
      length_ = length;
      return true;
    }
    start_anew();
    return length == 0;
  }

  EffectiveSettings settings() override {
    const Options& options = folder_.options();
    EffectiveSettings settings{
        .threads = options.session["intra_op_num_threads"].get<int>(),
        .details = {{"onnxruntime", runtime_version_},
                    {"cache", options.shares_buffer() ? "in place" : "copied at each step"}},
        .decoder = DecoderSettings{.vocabulary = folder_.config().vocabulary,
                                   .context = context_,
                                   .cache_bytes = cache_bytes()}};
    if (!options.left_out.empty()) settings.details["left_out"] = join(options.left_out);
    for (const json_fields::Json* section : {&options.session, &options.search}) {
      for (const auto& [key, value] : section->items())
        settings.native[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    settings.native["max_length"] = std::to_string(context_);
    return settings;
  }

  std::vector<TokenId> tokenize(std::string_view text) override { return tokenizer().encode(text); }

  std::string detokenize(std::span<const TokenId> tokens) override {
    return tokenizer().decode(tokens);
  }

 private:
  void start_anew() {
    generator_ = {};  // Two caches at once would raise the peak.
    generator_ = api_->make(api_->OgaDestroyGenerator, api_->OgaCreateGenerator, model_.get(),
                            params_.get());
    length_ = 0;
  }

  // Made on first use, so that a measurement without text has neither its time nor its memory.
  const Tokenizer& tokenizer() {
    if (!tokenizer_) tokenizer_.emplace(*api_, folder_);
    return *tokenizer_;
  }

  // Of the output with that name, which a layer of another kind does not have.
  std::int64_t output_bytes(const std::string& name) const {
    OgaTensor* found = nullptr;
    if (!api_->succeeded(api_->OgaGenerator_GetOutput(generator_.get(), name.c_str(), &found)))
      return 0;
    const Handle<OgaTensor> tensor(found, api_->OgaDestroyTensor);
    int code = 0;
    std::size_t rank = 0;
    api_->check(api_->OgaTensorGetType(found, &code));
    api_->check(api_->OgaTensorGetShapeRank(found, &rank));
    Shape shape(rank);
    api_->check(api_->OgaTensorGetShape(found, shape.data(), rank));
    return static_cast<std::int64_t>(stored_size(type_of_code(onnx::type_codes(), code), shape));
  }

  // The outputs whose names have a place for the layer.
  std::int64_t present_bytes() const {
    const Config& config = folder_.config();
    json_fields::Json names{{"present_key_names", "present.%d.key"},
                            {"present_value_names", "present.%d.value"}};
    if (const auto& decoder = config.whole["model"]["decoder"]; decoder.contains("outputs"))
      names.update(decoder["outputs"]);
    std::int64_t bytes = 0;
    for (const json_fields::Json& value : names) {
      const std::string pattern = json_fields::text_of(value);
      const std::size_t place = pattern.find("%d");
      for (std::int64_t layer = 0; place != std::string::npos && layer < config.layers; ++layer)
        bytes += output_bytes(std::string(pattern).replace(place, 2, std::to_string(layer)));
    }
    return bytes;
  }

  // Measured once, since GenAI shows a tensor only by copying it.
  std::optional<std::int64_t> cache_bytes() {
    if (measured_bytes_ == 0 && length_ > 0) {
      measured_bytes_ = present_bytes();
      measured_length_ = length_;
    }
    if (measured_bytes_ == 0) return std::nullopt;
    if (folder_.options().shares_buffer()) return measured_bytes_;
    return measured_bytes_ / measured_length_ * most_held_;
  }

  const Api* api_;
  Folder folder_;
  std::string runtime_version_;
  std::int64_t chunk_size_;
  Handle<OgaModel> model_;
  Handle<OgaParams> params_;
  Handle<OgaGenerator> generator_;
  Handle<OgaTensor> scores_;
  std::optional<Tokenizer> tokenizer_;
  std::int64_t context_ = 0;
  std::int64_t length_ = 0;
  std::int64_t most_held_ = 0;  // Tokens in the past and the present, where those are apart.
  std::int64_t measured_bytes_ = 0;
  std::int64_t measured_length_ = 0;
};

// The ONNX Runtime beside GenAI's library, or in the same site-packages, or else nnlap's own.
fs::path runtime_for(const fs::path& library) {
  constexpr std::string_view kInWheel = "onnxruntime/capi/libonnxruntime.so*";
  const fs::path folder = fs::absolute(library).parent_path();
  for (const auto& matches :
       {find_matches(folder, "libonnxruntime.so*"), find_matches(folder.parent_path(), kInWheel)}) {
    if (!matches.empty()) return matches.front();
  }
  if (const auto installed = find_in_packages(kInWheel)) return *installed;
  throw engine_error("{} needs ONNX Runtime", library.string())
      .with_hint("put libonnxruntime.so beside it, or `pip install onnxruntime`");
}

// GenAI looks for ONNX Runtime as it loads, and aborts if it finds none.
SharedLibrary load_on(const SharedLibrary& runtime, const std::string& file) {
  setenv("ORT_LIB_PATH", runtime.path().c_str(), 1);
  return SharedLibrary(file);
}

class GenaiEngine final : public Engine {
 public:
  GenaiEngine(const BackendSpec& spec, const std::string& file)
      : options_(options_of(spec)),
        runtime_(runtime_for(file)),
        runtime_version_(ort::version_of(runtime_)),
        api_{load_on(runtime_, file)} {
    api_.OgaSetTelemetryEnabled(false);
  }

  EngineIdentity identity() const override {
    const std::string& file = api_.library.path();
    return {distribution_version(file, "onnxruntime_genai").value_or("unknown"), file};
  }

  std::unique_ptr<Session> load(const Segment& /*segment*/) override {
    throw usage_error("genai takes tokens and no tensors").with_hint("use `nnlap generate`");
  }

  std::unique_ptr<Decoder> load_decoder(const Segment& /*segment*/, const Model& model) override {
    return std::make_unique<GenaiDecoder>(api_, model, options_, runtime_version_);
  }

 private:
  Options options_;
  SharedLibrary runtime_;
  std::string runtime_version_;
  Api api_;
};

}  // namespace

std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file) {
  setenv("ORT_DISABLE_TELEMETRY", "1", 1);  // Both libraries read it as they load.
  return std::make_unique<GenaiEngine>(spec, file);
}

}  // namespace nnlap::genai
