#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/handle.h"
#include "core/base/shared_library.h"
#include "core/plan/generation.h"

// The part of GenAI's C API that nnlap uses. Its wheel has no headers.
namespace nnlap::genai {

struct OgaResult;  // Null for success.
struct OgaConfig;
struct OgaModel;
struct OgaParams;
struct OgaGenerator;
struct OgaTensor;
struct OgaTokenizer;
struct OgaStream;
struct OgaSequences;

struct Api {
  using size_t = std::size_t;
  using Text = const char*;

  SharedLibrary library;

  NNLAP_IMPORT(OgaSetTelemetryEnabled, void(bool));
  NNLAP_IMPORT(OgaResultGetError, Text(const OgaResult*));
  NNLAP_IMPORT(OgaDestroyResult, void(OgaResult*));

  NNLAP_IMPORT(OgaCreateConfig, OgaResult*(Text folder, OgaConfig**));
  NNLAP_IMPORT(OgaConfigAddModelData, OgaResult*(OgaConfig*, Text name, const void*, size_t));
  NNLAP_IMPORT(OgaDestroyConfig, void(OgaConfig*));
  NNLAP_IMPORT(OgaCreateModelFromConfig, OgaResult*(const OgaConfig*, OgaModel**));
  NNLAP_IMPORT(OgaDestroyModel, void(OgaModel*));

  NNLAP_IMPORT(OgaCreateGeneratorParams, OgaResult*(const OgaModel*, OgaParams**));
  NNLAP_IMPORT(OgaGeneratorParamsSetSearchNumber, OgaResult*(OgaParams*, Text, double));
  NNLAP_IMPORT(OgaDestroyGeneratorParams, void(OgaParams*));

  NNLAP_IMPORT(OgaCreateGenerator, OgaResult*(const OgaModel*, const OgaParams*, OgaGenerator**));
  NNLAP_IMPORT(OgaGenerator_AppendTokens, OgaResult*(OgaGenerator*, const TokenId*, size_t));
  NNLAP_IMPORT(OgaGenerator_RewindTo, OgaResult*(OgaGenerator*, size_t));
  // These two hand out copies.
  NNLAP_IMPORT(OgaGenerator_GetLogits, OgaResult*(OgaGenerator*, OgaTensor**));
  NNLAP_IMPORT(OgaGenerator_GetOutput, OgaResult*(const OgaGenerator*, Text, OgaTensor**));
  NNLAP_IMPORT(OgaDestroyGenerator, void(OgaGenerator*));

  NNLAP_IMPORT(OgaTensorGetType, OgaResult*(OgaTensor*, int* onnx_code));
  NNLAP_IMPORT(OgaTensorGetShapeRank, OgaResult*(OgaTensor*, size_t*));
  NNLAP_IMPORT(OgaTensorGetShape, OgaResult*(OgaTensor*, std::int64_t*, size_t rank));
  NNLAP_IMPORT(OgaTensorGetData, OgaResult*(OgaTensor*, void**));
  NNLAP_IMPORT(OgaDestroyTensor, void(OgaTensor*));

  NNLAP_IMPORT(OgaCreateTokenizerFromConfig, OgaResult*(const OgaConfig*, OgaTokenizer**));
  NNLAP_IMPORT(OgaUpdateTokenizerOptions,
               OgaResult*(OgaTokenizer*, const Text* keys, const Text* values, size_t));
  NNLAP_IMPORT(OgaTokenizerEncode, OgaResult*(const OgaTokenizer*, Text, OgaSequences*));
  NNLAP_IMPORT(OgaDestroyTokenizer, void(OgaTokenizer*));

  NNLAP_IMPORT(OgaCreateTokenizerStream, OgaResult*(const OgaTokenizer*, OgaStream**));
  NNLAP_IMPORT(OgaTokenizerStreamDecode, OgaResult*(OgaStream*, TokenId, Text* until_next_call));
  NNLAP_IMPORT(OgaDestroyTokenizerStream, void(OgaStream*));

  NNLAP_IMPORT(OgaCreateSequences, OgaResult*(OgaSequences**));
  NNLAP_IMPORT(OgaSequencesGetSequenceCount, size_t(const OgaSequences*, size_t index));
  NNLAP_IMPORT(OgaSequencesGetSequenceData, const TokenId*(const OgaSequences*, size_t index));
  NNLAP_IMPORT(OgaDestroySequences, void(OgaSequences*));

  void check(OgaResult* result) const;

  // For a call whose failure is an answer.
  bool succeeded(OgaResult* result) const { return !Handle<OgaResult>(result, OgaDestroyResult); }

  // Calls `create`, whose last argument takes the new object.
  template <typename T, typename Create, typename... Args>
  Handle<T> make(void (*destroy)(T*), Create create, Args... args) const {
    return Handle<T>::make(destroy, [&](T** out) { check(create(args..., out)); });
  }
};

}  // namespace nnlap::genai
