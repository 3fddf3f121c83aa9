#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/compat/flags.h"

// What llama-bench's flags ask for.
namespace nnlap::compat {

enum class LlamaFormat : std::uint8_t { kNone, kMarkdown, kCsv, kJson, kJsonLines };

// One row of its output. With no `prompt` it only generates, and with no `generated` it only reads.
struct LlamaTest {
  std::int64_t prompt = 0;
  std::int64_t generated = 0;

  // By their keys in its JSON. One is absent if it is left to the library or the device.
  std::map<std::string, std::string> parameters;
};

struct LlamaOptions {
  std::vector<LlamaTest> tests;  // In llama-bench's order.
  std::set<std::string> varied;  // The parameters that are not simply at their default.
  std::int64_t repetitions = 5;
  std::int64_t delay_seconds = 0;
  LlamaFormat output = LlamaFormat::kMarkdown;
  LlamaFormat error_output = LlamaFormat::kNone;
  bool warms_up = true;
  bool verbose = false;
  bool shows_progress = false;
};

// Nothing for --help.
std::optional<LlamaOptions> read_llama_options(std::span<const std::string> arguments);

// The CPUs of a mask in hex, whose lowest bit is CPU 0.
std::vector<int> cpus_of_mask(std::string_view mask);

}  // namespace nnlap::compat
