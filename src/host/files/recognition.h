#pragma once

#include <filesystem>

// What an existing file is, by its contents. None of these fails: a file that cannot be read is
// none of these things.
namespace nnlap {

// Of any framework, whether or not nnlap can run it. A package's MANIFEST counts.
bool is_model(const std::filesystem::path& path);

// Whether it ends as a model's name usually does. The file need not exist.
bool has_model_extension(const std::filesystem::path& path);

// Whether a model in the same folder keeps its weights in it.
bool is_weights_of_neighbour(const std::filesystem::path& path);

bool is_binary(const std::filesystem::path& path);

// A result, plan, trace, page or sample that nnlap wrote. Its other outputs carry no mark.
bool is_own_output(const std::filesystem::path& path);

// The output of `diff --json`.
bool is_diff_document(const std::filesystem::path& path);

}  // namespace nnlap
