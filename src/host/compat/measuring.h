#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/trace/sink.h"
#include "host/compat/flags.h"
#include "host/files/footprint.h"
#include "host/request/generate_request.h"
#include "host/result/result.h"
#include "host/workload/workload.h"

namespace nnlap::compat {

// On the device of NNLAP_DEVICE. The tools do not wait for a device to cool, so neither does this.
RunRequest make_request(const std::string& model);

// Sends what the engines print to stderr.
void show_engine_logs(RunRequest& request);

// A look at the model, before anything is measured.
Workload open_model(const RunRequest& request);

// What a tool reads: the model, its inputs and any flag files. The tool adds what it writes.
Footprint footprint_of(const RunRequest& request, const Flags& flags);

// The tools resize any input of a .tflite model, where nnlap would keep to its free dimensions.
void set_shape(RunRequest& request, const Workload& workload, std::size_t input, const Shape& shape,
               std::vector<ShapeSweep>& shapes);

// Each writes its notes and warnings to stderr, and throws unless it measured all that was asked.
Result measure(RunRequest request, const std::optional<BackendSpec>& backend);
Result profile(RunRequest request, const std::optional<BackendSpec>& backend, TraceSink* sink);

// Likewise, for one model at one setting. It writes no message that is in `said`, and adds its own.
Result measure(GenerateRequest request, std::set<std::string>& said);

// The tools count a session's very first run among their warm-up, or else among their timed runs.
// With no warm-up of our own, this is every run in order.
std::vector<Nanoseconds> every_run(const Result& result);

// Where a raw or HDF5 file has a name that does not tell its format, a stand-in that does.
class StandIns {
 public:
  std::filesystem::path for_reading(const std::string& path, std::string_view extension);
  DumpRequest for_writing(const std::string& flag, const std::string& path,
                          std::string_view extension);

  // Lists the real files that deliver() writes.
  void add_paths(Footprint& footprint) const;

  // Gives each file that was written its real name. Those for one name are laid end to end.
  void deliver() const;

 private:
  struct StandIn {
    std::string flag;
    std::string path;
    std::string stand_in;
  };

  TemporaryFolder folder_;
  std::size_t count_ = 0;
  std::vector<StandIn> written_;
};

void note(std::string_view text);
void warn(std::string_view text);

}  // namespace nnlap::compat
