#pragma once

#include <filesystem>
#include <vector>

#include "core/base/notices.h"
#include "host/inputs/ports.h"
#include "host/tensor_files/image.h"
#include "host/tensor_files/named_tensor.h"

// Chooses a reader for each file that holds a sample, by its extension. Where that tells no more
// than raw, the file's first bytes decide.
namespace nnlap {

inline constexpr std::size_t kMostSamples = 1000;

// The samples at a path: itself, or what it holds if it is a folder of samples, in natural order.
std::vector<std::filesystem::path> list_samples(const std::filesystem::path& path,
                                                Notices& notices);

// Every file that reading those would open: each sample's, and the raw files that a list names.
std::vector<std::filesystem::path> files_of_samples(const std::filesystem::path& path);

// Whether a new file of this name would be read as one of the folder's samples.
bool would_be_sample(const std::filesystem::path& folder, const std::filesystem::path& name);

// The existing files that a literal or a list's line may name, as in 2x2xf32=@raw.bin. There can be
// several, since names and paths may hold an @ too.
std::vector<std::filesystem::path> paths_in_literal(std::string_view text);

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
