#pragma once

#include <cstdint>
#include <string>
#include <vector>

// The files that cells are measured from.
namespace nnlap {

// How a suite came by a model. The less it was asked for, the more readily it is left out.
enum class Mention : std::uint8_t { kNamed, kMatched, kSearched };

struct SuiteModel {
  std::string path;
  Mention mention;
};

// Of a file, a package, a folder to search, or a pattern. Throws if there is none.
std::vector<SuiteModel> find_models(const std::string& entry);

bool is_genai_folder(const std::string& path);

// The model files in a GenAI folder, which engines other than GenAI can measure.
std::vector<SuiteModel> find_models_within(const std::string& folder);

}  // namespace nnlap
