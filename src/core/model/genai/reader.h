#pragma once

#include "core/model/model.h"

// A folder for ONNX Runtime GenAI. Its configuration is the model's file, and all else that the
// engine reads is among the weight files: first the ONNX model, then that model's external data,
// then the tokenizer's files.
namespace nnlap::genai {

// The file that stands for the folder.
inline constexpr std::string_view kConfigName = "genai_config.json";

bool matches(std::span<const std::byte> file);
Model read(const MappedFile& file);

// The ONNX model of a folder that has been read.
Model read_graph(const Model& folder);

bool has_tokenizer(const Model& folder);

}  // namespace nnlap::genai
