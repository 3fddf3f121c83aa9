#include "device/engine/llamacpp/log.h"

#include <cstdio>
#include <mutex>
#include <utility>

#include "core/base/text.h"

namespace nnlap::llamacpp {
namespace {

enum LogLevel : std::uint8_t { kDebug = 1, kInfo, kWarning, kError, kContinued };

struct KeptLog {
  std::mutex mutex;
  int level = kInfo;
  std::string text;
  std::string first_error;  // The later ones are its callers giving up.
};

KeptLog& kept_log() {
  static KeptLog log;
  return log;
}

// Each line starts with the name of the function that wrote it.
std::string_view without_function(std::string_view line) {
  const std::size_t colon = line.find(": ");
  const bool has_function = colon != std::string_view::npos && line.find(' ') > colon;
  return trim(has_function ? line.substr(colon + 1) : line);
}

}  // namespace

void write_to_log(int level, const char* text, void* /*unused*/) {
  constexpr std::size_t kMostKept = 1'000'000;
  KeptLog& log = kept_log();
  const std::scoped_lock lock(log.mutex);
  if (level != kContinued) log.level = level;
  if (log.level == kDebug) return;
  if (log.text.size() < kMostKept) log.text += text;
  if (log.level == kError && log.first_error.empty()) log.first_error = without_function(text);
  if (log.level >= kWarning) std::fputs(text, stderr);
}

std::string take_log() {
  KeptLog& log = kept_log();
  const std::scoped_lock lock(log.mutex);
  log.first_error.clear();
  return std::exchange(log.text, {});
}

Error failure_to(std::string_view action) {
  KeptLog& log = kept_log();
  const std::scoped_lock lock(log.mutex);
  if (log.first_error.empty()) return engine_error("llama.cpp could not {}", action);
  return engine_error("llama.cpp could not {}; it says: {}", action, log.first_error);
}

}  // namespace nnlap::llamacpp
