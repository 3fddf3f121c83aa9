#pragma once

#include <string>
#include <string_view>

#include "core/base/error.h"

// llama.cpp tells the cause of a failure, and much of what it chose, only in its log. The log is
// the whole process's.
namespace nnlap::llamacpp {

// The callback for llama_log_set. Warnings and errors also go to stderr, where they explain a
// crash.
void write_to_log(int level, const char* text, void* unused);

// All but the debugging lines since the last call.
std::string take_log();

// That llama.cpp could not do `action`, with the first error since `take_log`.
Error failure_to(std::string_view action);

}  // namespace nnlap::llamacpp
