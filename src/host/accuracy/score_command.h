#pragma once

#include <map>

#include "core/base/folders.h"
#include "host/accuracy/output_kinds.h"

namespace nnlap::accuracy {

// How well one model did on some samples.
struct Scores {
  double mean = 0;
  std::vector<double> by_sample;  // In turn. Empty if the user's program gave only a total.

  static Scores of(std::vector<double> by_sample);
};

// The command of --score. A suite's cells run in the suite's folder, but a command that was typed
// elsewhere must run there, since only the shell knows which of its words are paths.
struct ScoreCommand {
  std::string folder;  // Empty for the current one.
  std::string typed;

  // One line for the shell, which `parse` takes apart again.
  std::string text() const;
  static ScoreCommand parse(std::string_view text);
};

// A temporary folder of one model's outputs, for the command of --score to judge.
class ScoreFolder {
 public:
  // `ports` name the tensors. Quantised ones are saved as the real numbers that they stand for.
  void add(std::size_t sample, std::string name, std::optional<std::int32_t> label,
           std::span<const TensorSpec> ports, const Answer& answer);

  // Throws a usage error if the command fails, or prints anything but scores.
  Scores score(const std::string& command);

 private:
  struct Entry {
    std::size_t turn;
    std::string name;
    std::optional<std::int32_t> label;
  };

  void write_index();

  TemporaryFolder folder_;
  std::map<std::size_t, Entry> entries_;  // By sample, which is the order that the program sees.
};

}  // namespace nnlap::accuracy
