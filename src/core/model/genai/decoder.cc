#include "core/model/genai/decoder.h"

#include <algorithm>

#include "core/model/genai/config.h"
#include "core/model/genai/reader.h"
#include "core/model/onnx/decoder.h"

namespace nnlap::genai {

DecoderFacts describe_decoder(const Model& model) {
  const Config config = read_config(model.file);
  const Model graph = read_graph(model);
  DecoderFacts facts =
      in_context(config.graph.string(), [&] { return onnx::describe_decoder(graph); });
  if (facts.vocabulary && *facts.vocabulary != config.vocabulary) {
    throw usage_error("its vocab_size is {}, but {} scores {} tokens", config.vocabulary,
                      config.graph.string(), *facts.vocabulary);
  }
  facts.architecture = config.architecture;
  facts.vocabulary = config.vocabulary;
  // The graph may have fewer positions than its configuration promises.
  facts.context_limit =
      std::min(config.context_limit, facts.context_limit.value_or(config.context_limit));
  facts.has_tokenizer = has_tokenizer(model);
  return facts;
}

}  // namespace nnlap::genai
