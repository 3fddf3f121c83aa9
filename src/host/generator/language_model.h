#pragma once

#include <filesystem>

#include "core/model/decoder_facts.h"
#include "host/result/result.h"
#include "host/workload/workload.h"

namespace nnlap {

// A decoder that the user named, opened.
struct LanguageModel {
  Workload workload;
  DecoderFacts facts;
  ModelRecord record;

  // Refuses what is no decoder. Errors name the path.
  LanguageModel(const std::string& path, const std::string& name);

  // These go by the types that hold more than a few of the weights. Norms and biases stay in f32
  // in any model.
  std::string precision() const;
  double narrowest_bits() const;

  double mean_bits() const;
};

}  // namespace nnlap
