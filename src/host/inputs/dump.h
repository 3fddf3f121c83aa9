#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/tensor/shared_tensor.h"
#include "host/inputs/ports.h"

namespace nnlap {

// A file, or a folder for every sample. A folder that does not exist yet ends in a slash.
using DumpRequest = Addressed<std::filesystem::path>;

// Where one DumpRequest sends a model's tensors.
struct DumpTarget {
  enum class Layout : std::uint8_t { kFile, kSampleFolder, kDataSet };

  std::filesystem::path path;
  std::optional<std::size_t> port;  // Absent for all.
  Layout layout = Layout::kFile;
  std::string_view stem;  // Of a folder's files.

  bool is_folder() const { return layout != Layout::kFile; }

  // The name of a folder's file with this number, as in sample_3.npz or input_0.pb.
  std::string member(std::string_view number) const;
};

DumpTarget resolve_dump(const DumpRequest& request, const Ports& ports);

// Saves a model's inputs or outputs in files that read_given reads back.
class Dumper {
 public:
  // Makes the folders, and refuses one with samples that nnlap did not write.
  Dumper(std::span<const DumpRequest> requests, const Ports& ports);

  bool empty() const { return targets_.empty(); }
  bool wants_every_sample() const;

  // Folders take every sample; files take the one that is `principal`. Sample 0 must come first: it
  // clears the folders of an earlier dump.
  void write(std::size_t sample, bool principal, std::span<const HeldTensor> tensors) const;

 private:
  Ports ports_;
  std::vector<DumpTarget> targets_;
};

}  // namespace nnlap
