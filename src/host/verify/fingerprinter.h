#pragma once

#include "host/result/fingerprint.h"
#include "host/verify/implementation.h"

namespace nnlap::verify {

// Makes one fingerprint of an implementation's outputs, from samples that come in any order.
class Fingerprinter {
 public:
  explicit Fingerprinter(const Implementation& model);

  void add(std::size_t number, const Tensors& sample, const Tensors& outputs);
  Fingerprint finish() const;

 private:
  struct Output {
    std::size_t port;
    Coding coding;
    OutputPrint print;
    std::map<std::size_t, std::string> hashes;  // By sample.
  };

  std::string name_order_;  // Inputs that have changed places hold each other's generated values.
  std::map<std::size_t, std::string> input_hashes_;
  std::vector<Output> outputs_;
};

}  // namespace nnlap::verify
