#include "device/engine/llamacpp/parameters.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/error.h"

namespace nnlap::llamacpp {
namespace {

constexpr Layout kOldest = Layout::kB7880;
constexpr Layout kNewest = Layout::kV0_7;
constexpr std::string_view kKnownBuilds = "the builds b7880 to b8646, b9222 and 0.7.0";

// Fields stand in this order, each aligned to its size.
struct Field {
  std::string_view name;
  std::size_t size;
  std::int64_t usual;  // The default's bits.
  Layout from = kOldest;
  Layout to = kNewest;
};

constexpr std::size_t kPointer = sizeof(void*);
constexpr std::int64_t kMinusOneAsFloat = std::bit_cast<std::int32_t>(-1.0F);

constexpr auto kModelFields = std::to_array<Field>({
    {"devices", kPointer, 0},
    {"tensor_buft_overrides", kPointer, 0},
    {"n_gpu_layers", 4, -1},
    {"split_mode", 4, 1},
    {"load_mode", 4, -1, Layout::kV0_7},
    {"lazy_mode", 4, 1, Layout::kV0_7},
    {"main_gpu", 4, 0},
    {"tensor_split", kPointer, 0},
    {"progress_callback", kPointer, 0},
    {"progress_callback_user_data", kPointer, 0},
    {"kv_overrides", kPointer, 0},
    {"vocab_only", 1, 0},
    {"use_mmap", 1, 1, kOldest, Layout::kB9222},
    {"use_direct_io", 1, 0, kOldest, Layout::kB9222},
    {"use_mlock", 1, 0, kOldest, Layout::kB9222},
    {"check_tensors", 1, 0},
    {"use_extra_bufts", 1, 1},
    {"no_host", 1, 0},
    {"no_alloc", 1, 0},
    {"load_mtp", 1, 0, Layout::kV0_7},
});

constexpr auto kContextFields = std::to_array<Field>({
    {"n_ctx", 4, 512},
    {"n_batch", 4, 2048},
    {"n_ubatch", 4, 512},
    {"n_seq_max", 4, 1},
    {"n_rs_seq", 4, 0, Layout::kB9222},
    {"n_outputs_max", 4, 0, Layout::kV0_7},
    {"n_outputs_max_per_seq", 4, 1, Layout::kV0_7},
    {"n_threads", 4, 4},
    {"n_threads_batch", 4, 4},
    {"ctx_type", 4, 0, Layout::kB9222},
    {"rope_scaling_type", 4, -1},
    {"pooling_type", 4, -1},
    {"attention_type", 4, -1},
    {"flash_attn_type", 4, -1},
    {"rope_freq_base", 4, 0},
    {"rope_freq_scale", 4, 0},
    {"yarn_ext_factor", 4, kMinusOneAsFloat},
    {"yarn_attn_factor", 4, kMinusOneAsFloat},
    {"yarn_beta_fast", 4, kMinusOneAsFloat},
    {"yarn_beta_slow", 4, kMinusOneAsFloat},
    {"yarn_orig_ctx", 4, 0},
    {"defrag_thold", 4, kMinusOneAsFloat},
    {"cb_eval", kPointer, 0},
    {"cb_eval_user_data", kPointer, 0},
    {"type_k", 4, 1},
    {"type_v", 4, 1},
    {"moe_cache_size", kPointer, 0, Layout::kV0_7},
    {"abort_callback", kPointer, 0},
    {"abort_callback_data", kPointer, 0},
    {"embeddings", 1, 0},
    {"offload_kqv", 1, 1},
    {"no_perf", 1, 1},
    {"op_offload", 1, 1},
    {"swa_full", 1, 1},
    {"kv_unified", 1, 0},
    {"samplers", kPointer, 0},
    {"n_samplers", kPointer, 0},
    {"ctx_other", kPointer, 0, Layout::kV0_7},
});

struct PlacedField : Field {
  std::size_t offset;
};

std::vector<PlacedField> fields_of(Parameters::Of subject, Layout layout) {
  using Fields = std::span<const Field>;
  std::vector<PlacedField> placed;
  std::size_t end = 0;
  for (const Field& field :
       subject == Parameters::Of::kModel ? Fields(kModelFields) : Fields(kContextFields)) {
    if (layout < field.from || layout > field.to) continue;
    placed.push_back({field, round_up(end, field.size)});
    end = placed.back().offset + field.size;
  }
  return placed;
}

constexpr std::byte kUnwritten{0xA5};

// A type that cannot be copied is returned straight into its place, with no temporary between.
struct ReturnedInPlace {
  ReturnedInPlace(const ReturnedInPlace&) = delete;
  ReturnedInPlace& operator=(const ReturnedInPlace&) = delete;
  ~ReturnedInPlace() = default;

  ParameterBytes contents;
};

// The compiler must not assume which of the bytes a call will write.
void hide_from_compiler(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

}  // namespace

Parameters::Parameters(const SharedLibrary& library, Of subject, Layout layout)
    : subject_(subject), layout_(layout) {
  const auto get_defaults = library.require<ReturnedInPlace()>(
      subject == Of::kModel ? "llama_model_default_params" : "llama_context_default_params");
  bytes_.bytes.fill(kUnwritten);
  hide_from_compiler(&bytes_);
  new (bytes_.bytes.data()) ReturnedInPlace(get_defaults());
  hide_from_compiler(&bytes_);
}

bool Parameters::has(std::string_view field) const {
  return std::ranges::count(fields_of(subject_, layout_), field, &Field::name) != 0;
}

void Parameters::set(std::string_view field, std::int64_t value) {
  const std::vector<PlacedField> fields = fields_of(subject_, layout_);
  const auto found = std::ranges::find(fields, field, &Field::name);
  if (found == fields.end()) throw engine_error("this llama.cpp has no parameter {}", field);
  std::memcpy(&bytes_.bytes.at(found->offset), &value, found->size);
}

void Parameters::point(std::string_view field, const void* target) {
  set(field, reinterpret_cast<std::intptr_t>(target));
}

bool Parameters::fit_their_layout() const {
  const std::vector<PlacedField> fields = fields_of(subject_, layout_);
  const auto is_usual = [&](const PlacedField& field) {
    return std::memcmp(&bytes_.bytes.at(field.offset), &field.usual, field.size) == 0;
  };
  const auto rest = std::span(bytes_.bytes)
                        .subspan(round_up(fields.back().offset + fields.back().size, kPointer));
  return std::ranges::all_of(fields, is_usual) &&
         std::ranges::count(rest, kUnwritten) == std::ssize(rest);
}

Layout recognise_layout(const SharedLibrary& library, std::string_view version) {
  const bool has_load_modes = library.find<void()>("llama_load_mode_name") != nullptr;
  for (const Layout layout : {Layout::kB7880, Layout::kB9222, Layout::kV0_7}) {
    const Parameters model(library, Parameters::Of::kModel, layout);
    const Parameters context(library, Parameters::Of::kContext, layout);
    if (model.has("load_mode") == has_load_modes && model.fit_their_layout() &&
        context.fit_their_layout())
      return layout;
  }
  throw engine_error("nnlap does not know how this llama.cpp lays out its parameters: {} ({})",
                     library.path(), version)
      .with_hint(fmt::format("it knows those of {}; name one with lib=PATH", kKnownBuilds));
}

}  // namespace nnlap::llamacpp
