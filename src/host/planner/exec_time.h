#pragma once

#include <filesystem>
#include <map>

#include "core/model/model.h"
#include "core/plan/backend_spec.h"

namespace nnlap {

// onert's name for a kind of operator.
std::string onert_operation_name(const std::string& type);

// onert's exec_time.json: by backend, kind of operator and size, a time in whole microseconds.
class ExecTimes {
 public:
  static ExecTimes read(const std::filesystem::path& path);
  // What write() would add to: nothing for a new file or a stream.
  static ExecTimes read_earlier(const std::filesystem::path& path);
  void write(const std::filesystem::path& path) const;

  // onert's own name for its backends on one thread, and our spec for any other.
  static std::string id_of(const BackendSpec& backend);

  bool has(const BackendSpec& backend) const;

  // Nanoseconds, interpolated as onert does. Infinite if the operator is marked as unsupported, and
  // nothing if there is no record of its kind.
  std::optional<double> time_of(const BackendSpec& backend, const Operator& op,
                                std::span<const TensorSpec> values) const;

  // An infinite time marks it as unsupported. Operators of one kind and size get their mean.
  void record(const BackendSpec& backend, const Operator& op, std::span<const TensorSpec> values,
              double nanoseconds);
  void record_transfer(const BackendSpec& from, const BackendSpec& to, double bytes,
                       double nanoseconds);

  // The newer records take the place of any for the same backend, kind and size.
  void merge(const ExecTimes& newer);

 private:
  struct Key {
    std::string backend;
    std::string operation;
    bool quantized = false;

    auto operator<=>(const Key&) const = default;
  };
  using Records = std::map<std::uint32_t, std::vector<double>>;  // Microseconds, by size.

  static Key key_of(const BackendSpec& backend, const Operator& op,
                    std::span<const TensorSpec> values);

  std::map<Key, Records> records_;
};

}  // namespace nnlap
