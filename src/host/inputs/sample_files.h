#pragma once

#include <filesystem>
#include <vector>

#include "core/base/notices.h"
#include "host/inputs/ports.h"
#include "host/tensor_files/image.h"
#include "host/tensor_files/named_tensor.h"

// Chooses a reader for each file that holds a sample, by its extension.
namespace nnlap {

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

// A bundle can hold several tensors and says what each is: .npz, HDF5, a test_data_set folder or a
// .txt list of literals. Any other file holds one.
bool is_bundle(const std::filesystem::path& path);

// The lines of a list that name no port are for those from `first_port` on.
TensorList read_bundle(const std::filesystem::path& path, const Ports& ports,
                       std::size_t first_port);

NamedTensor read_single(const std::filesystem::path& path, const TensorSpec& port,
                        const ImageOptions& image, Notices& notices);

}  // namespace nnlap
