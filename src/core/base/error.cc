#include "core/base/error.h"

#include <cerrno>
#include <system_error>

#include "core/base/unicode.h"

namespace nnlap {

Error Error::with_context(std::string_view context) const {
  return {fault_, fmt::format("{}: {}", with_breaks_escaped(context), message_), hint_};
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Fault::kEngine, "out of memory", "try smaller input shapes, or free some memory"};
  } catch (const std::exception& error) {
    return {Fault::kEngine, error.what()};
  }
}

Error errno_error(Fault fault, std::string_view action) {
  const bool is_full = errno == ENOSPC || errno == EDQUOT;
  const std::string reason = std::generic_category().message(errno);
  return {fault, fmt::format("{}: {}", action, reason),
          is_full ? "the disk is full: free some space, or choose another; TMPDIR says where "
                    "temporary files go"
                  : ""};
}

}  // namespace nnlap
