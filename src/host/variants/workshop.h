#pragma once

#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "core/base/folders.h"
#include "core/model/model.h"
#include "core/tensor/shared_tensor.h"
#include "host/kit/embedded_python.h"
#include "host/variants/tools.h"

namespace nnlap {

// What serve.py is given, once.
struct VariantJob {
  Model model;
  nlohmann::json fields;  // Those of job.py's Job, but for the model and the samples.
  std::vector<std::vector<HeldTensor>> samples;
};

// The child that runs serve.py, and the folder that it works in. The child starts at the first
// request and stays for the next, so that it imports its tools and calibrates once.
class Workshop {
 public:
  // The folder is made in `parent`, so that a file can be renamed out of it.
  Workshop(VariantJob job, VariantTools tools, const std::filesystem::path& parent);

  // Of all that an answer depends on, besides its request.
  std::string hash() const;

  // Where a request to make a variant leaves it.
  std::filesystem::path variant() { return folder_.path() / "variant"; }

  // Lets the child read `target` as `name`. A tool that writes beside its input then does no harm.
  void link(std::string_view name, const std::filesystem::path& target);

  // After a crash, Ctrl-C or the deadline, the child is ended, and the next request starts another.
  nlohmann::json ask(nlohmann::json request, Nanoseconds deadline);

 private:
  void write_job();
  std::unique_ptr<PythonChild> start();

  VariantJob job_;
  VariantTools tools_;
  TemporaryFolder folder_;
  bool has_job_ = false;
  std::unique_ptr<PythonChild> child_;
};

}  // namespace nnlap
