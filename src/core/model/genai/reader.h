#pragma once

#include "core/model/model.h"

namespace nnlap::genai {

// The file that stands for the folder.
inline constexpr std::string_view kConfigName = "genai_config.json";

bool matches(std::span<const std::byte> file);
Model read(const MappedFile& file);

}  // namespace nnlap::genai
