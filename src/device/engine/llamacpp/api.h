#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/shared_library.h"
#include "core/plan/generation.h"
#include "device/engine/llamacpp/parameters.h"

// The calls of llama.cpp and ggml that nnlap uses. They are the same in every known layout.
namespace nnlap::llamacpp {

struct LlamaModel;
struct LlamaVocabulary;
struct LlamaContext;
struct LlamaMemory;
struct GgmlBackend;
struct GgmlDevice;
struct GgmlThreadPool;

// The library fills in what is null: the next positions, and scores for the last token alone.
struct LlamaBatch {
  std::int32_t count = 0;
  const TokenId* tokens = nullptr;
  std::array<void*, 5> unused{};
};

// NOLINTNEXTLINE(performance-enum-size): it is C's enum.
enum class DeviceKind : int { kCpu, kGpu, kIntegratedGpu };

struct Api {
  SharedLibrary library;
  std::string version;
  Layout layout;

  NNLAP_IMPORT(llama_log_set, void(void (*)(int, const char*, void*), void*));
  NNLAP_IMPORT(llama_backend_init, void());

  NNLAP_IMPORT(llama_model_load_from_file, LlamaModel*(const char*, ParameterBytes));
  NNLAP_IMPORT(llama_model_free, void(LlamaModel*));
  NNLAP_IMPORT(llama_model_has_encoder, bool(const LlamaModel*));
  NNLAP_IMPORT(llama_model_is_diffusion, bool(const LlamaModel*));
  NNLAP_IMPORT(llama_model_n_swa, std::int32_t(const LlamaModel*));
  NNLAP_IMPORT(llama_model_get_vocab, const LlamaVocabulary*(const LlamaModel*));

  NNLAP_IMPORT(llama_vocab_n_tokens, std::int32_t(const LlamaVocabulary*));
  NNLAP_IMPORT(llama_vocab_get_add_bos, bool(const LlamaVocabulary*));
  NNLAP_IMPORT(llama_vocab_bos, TokenId(const LlamaVocabulary*));
  NNLAP_IMPORT(llama_tokenize, std::int32_t(const LlamaVocabulary*, const char*, std::int32_t,
                                            TokenId*, std::int32_t, bool, bool));
  NNLAP_IMPORT(llama_token_to_piece, std::int32_t(const LlamaVocabulary*, TokenId, char*,
                                                  std::int32_t, std::int32_t, bool));

  NNLAP_IMPORT(llama_init_from_model, LlamaContext*(LlamaModel*, ParameterBytes));
  NNLAP_IMPORT(llama_free, void(LlamaContext*));
  NNLAP_IMPORT(llama_attach_threadpool, void(LlamaContext*, GgmlThreadPool*, GgmlThreadPool*));
  NNLAP_IMPORT(llama_n_ctx, std::uint32_t(const LlamaContext*));
  NNLAP_IMPORT(llama_n_batch, std::uint32_t(const LlamaContext*));
  NNLAP_IMPORT(llama_n_ubatch, std::uint32_t(const LlamaContext*));
  NNLAP_IMPORT(llama_n_threads, std::int32_t(LlamaContext*));
  NNLAP_IMPORT(llama_n_threads_batch, std::int32_t(LlamaContext*));
  NNLAP_IMPORT(llama_decode, std::int32_t(LlamaContext*, LlamaBatch));
  NNLAP_IMPORT(llama_get_logits_ith, float*(LlamaContext*, std::int32_t));

  NNLAP_IMPORT(llama_get_memory, LlamaMemory*(const LlamaContext*));
  NNLAP_IMPORT(llama_memory_clear, void(LlamaMemory*, bool));
  NNLAP_IMPORT(llama_memory_seq_rm, bool(LlamaMemory*, std::int32_t, std::int32_t, std::int32_t));
  NNLAP_IMPORT(llama_memory_seq_pos_min, std::int32_t(LlamaMemory*, std::int32_t));

  NNLAP_IMPORT(ggml_backend_load_all_from_path, void(const char*));
  NNLAP_IMPORT(ggml_backend_dev_by_type, GgmlDevice*(DeviceKind));
  NNLAP_IMPORT(ggml_backend_dev_description, const char*(GgmlDevice*));
  NNLAP_IMPORT(ggml_backend_dev_backend_reg, GgmlBackend*(GgmlDevice*));
  NNLAP_IMPORT(ggml_backend_reg_get_proc_address, void*(GgmlBackend*, const char*));
  NNLAP_IMPORT(ggml_threadpool_params_init, void(void*, int));

  // The CPU's backend may be a library of its own, chosen to suit the CPU.
  GgmlBackend* cpu_backend() const {
    return ggml_backend_dev_backend_reg(ggml_backend_dev_by_type(DeviceKind::kCpu));
  }
  template <typename Function>
  Function* of_cpu_backend(const char* name) const {
    return reinterpret_cast<Function*>(address_in_cpu_backend(name));
  }
  void* address_in_cpu_backend(const char* name) const;
};

// Loads libllama with ggml's libraries and backends, and refuses a build that nnlap does not know.
Api load_api(const std::string& file, bool wants_gpu);

}  // namespace nnlap::llamacpp
