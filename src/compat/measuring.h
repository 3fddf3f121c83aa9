#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loader/workload.h"
#include "result/result.h"
#include "study/request.h"
#include "trace/sink.h"

namespace nnlap::compat {

// On the device of NNLAP_DEVICE. The tools do not wait for a device to cool, so neither does this.
RunRequest make_request(const std::string& model);

// A look at the model, before anything is measured.
Workload open_model(const RunRequest& request);

// Refuses a file that cannot be written, or that is the model.
void require_output(const RunRequest& request, const std::string& path);

// The tools resize any input of a .tflite model, where nnlap would keep to its free dimensions.
void set_shape(RunRequest& request, const Workload& workload, std::size_t input, const Shape& shape,
               std::vector<std::string>& shapes);

// Each writes its notes and warnings to stderr, and throws unless it measured all that was asked.
Result measure(RunRequest request, const std::optional<BackendSpec>& backend);
Result profile(RunRequest request, const std::optional<BackendSpec>& backend, TraceSink* sink);

// The tools count a session's very first run among their warm-up, or else among their timed runs.
// With no warm-up of our own, this is every run in order.
std::vector<Nanoseconds> every_run(const Result& result);

// Where a raw or HDF5 file has a name that does not tell its format, a stand-in that does.
class StandIns {
 public:
  std::string for_reading(const std::string& path, std::string_view extension);
  // After all those for reading.
  std::string for_writing(const RunRequest& request, const std::string& path,
                          std::string_view extension);

  // Gives each file that was written its real name. Those for one name are laid end to end.
  void deliver() const;

 private:
  TemporaryFolder folder_;
  std::size_t count_ = 0;
  std::vector<std::string> read_;
  std::vector<std::pair<std::string, std::string>> written_;
};

void note(std::string_view text);
void warn(std::string_view text);

}  // namespace nnlap::compat
