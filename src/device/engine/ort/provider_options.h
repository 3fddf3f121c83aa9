#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/plan/backend_spec.h"

// What each execution provider is told, so that it has the threads, the precision and the device
// that a result claims.
namespace nnlap::ort {

using Options = std::map<std::string, std::string>;

// Whether a set.KEY is for the execution provider, and not for the session.
bool is_provider_option(const BackendSpec& spec, const std::string& key);

// The user's, and nnlap's for what the user left out.
Options provider_options(const BackendSpec& spec);

// The type to which the provider lowers floats under these options, if it does.
std::optional<ElementType> lowered_type(const std::string& variant, const Options& options);

// The device that the options choose in place of the provider's default, as in "backend_type cpu".
std::optional<std::string> chosen_device(const std::string& variant, const Options& options);

}  // namespace nnlap::ort
