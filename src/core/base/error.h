#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

// The base module has the small tools that all other modules use: errors, files, processes, text
// and clocks. Each header stands alone, and none knows of models or engines.
//
// Code that fails throws an Error with the cause. Callers add what they were doing through
// `in_context`, and the front end prints the message and exits with the Fault's value.
namespace nnlap {

// Whose fault an error is. The values are the exit statuses.
enum class Fault : std::uint8_t {
  kUsage = 2,   // The user's arguments or files.
  kEngine = 3,  // The engine or the device.
};

// The one exception that nnlap throws for failures a user can meet. It names the cause where it
// is thrown, gains context on its way up, and may say what to try.
class Error : public std::exception {
 public:
  Error(Fault fault, std::string message, std::string hint = {})
      : fault_(fault), message_(std::move(message)), hint_(std::move(hint)) {}

  const char* what() const noexcept override { return message_.c_str(); }
  Fault fault() const { return fault_; }
  const std::string& message() const { return message_; }
  const std::string& hint() const { return hint_; }

  Error with_hint(std::string hint) const { return {fault_, message_, std::move(hint)}; }
  Error with_context(std::string_view context) const;

 private:
  Fault fault_;
  std::string message_;
  std::string hint_;
};

template <typename... Args>
Error usage_error(fmt::format_string<Args...> format, Args&&... args) {
  return {Fault::kUsage, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error engine_error(fmt::format_string<Args...> format, Args&&... args) {
  return {Fault::kEngine, fmt::format(format, std::forward<Args>(args)...)};
}

// The exception that is being handled, as an Error.
Error current_error();

// "`action`: " and the text of the current errno.
Error errno_error(Fault fault, std::string_view action);

// Calls `body`, and prefixes `context` to any Error that leaves it.
template <typename Body>
decltype(auto) in_context(std::string_view context, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    throw error.with_context(context);
  }
}

}  // namespace nnlap
