#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inputs/ports.h"
#include "tensor/shared_tensor.h"

namespace nnlap {

// Saves a model's inputs or outputs in files that read_given reads back.
class Dumper {
 public:
  // Takes the arguments of --dump or --dump-inputs: [NAME=]FILE, or FOLDER/ for every sample.
  // Refuses what could not be written, so that no measurement is made for nothing.
  Dumper(std::span<const std::string> arguments, const Ports& ports);

  bool empty() const { return targets_.empty(); }
  bool wants_every_sample() const;

  // Folders take every sample; files take the one that is `principal`.
  void write(std::size_t sample, bool principal, std::span<const HeldTensor> tensors) const;

 private:
  struct Target {
    std::filesystem::path path;
    std::optional<std::size_t> port;  // Absent for all.
    bool folder = false;
  };

  Ports ports_;
  std::vector<Target> targets_;
};

}  // namespace nnlap
