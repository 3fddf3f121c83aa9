#pragma once

#include <filesystem>
#include <vector>

#include "core/base/limits.h"
#include "core/base/notices.h"
#include "host/inputs/ports.h"
#include "host/tensor_files/image.h"
#include "host/tensor_files/named_tensor.h"

// Chooses a reader for each file that holds a sample, by its extension. Where that tells no more
// than raw, the file's first bytes decide.
namespace nnlap {

// That the timed runs and the check take.
inline constexpr std::size_t kMostSamples = 1000;

// A text file as UTF-8. Errors do not name the path.
std::string read_decoded(const std::filesystem::path& path, limits::Limit size);

// Every file that reading a sample would open: its own, and the raw files that a list names.
std::vector<std::filesystem::path> files_of_sample(const std::filesystem::path& sample);

// The existing files that a literal or a list's line may name, as in 2x2xf32=@raw.bin. There can be
// several, since names and paths may hold an @ too.
std::vector<std::filesystem::path> paths_in_literal(std::string_view text);

// Whether a .txt is meant as tensors, though perhaps mistyped, and not as lines of text: some line
// states a port or a type, or every line is mostly numbers.
bool is_list_of_literals(std::string_view text, const Ports& ports);

// Whether it is a .csv, .tsv or .json file, whose rows may be samples.
bool is_text_table(const std::filesystem::path& path);

// What one file, or one test_data_set folder, holds: usually one sample, and from a table or JSON
// perhaps many. Text and images are read for the ports that they name, or else for `own_port` and
// those after it. A name that the file only happens to carry, as a .pb's, is kept if it is a
// port's.
std::vector<TensorList> read_samples(const std::filesystem::path& path, const Ports& ports,
                                     std::size_t own_port, const ImageOptions& image,
                                     Notices& notices);

// What raw elements or a literal with no shape must fill. An output with free dimensions is
// compared flat, so it takes any number of them.
TensorSpec spec_for_bare_values(const Ports& ports, std::size_t port);

}  // namespace nnlap
