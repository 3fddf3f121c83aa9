#pragma once

#include "core/base/shared_library.h"
#include "device/engine/executorch/plugin/calls.h"

namespace nnlap::executorch {

struct Api {
  std::string version;
  SharedLibrary library;  // The plug-in.

  NNLAP_IMPORT(nnlap_et_configure, decltype(::nnlap_et_configure));
  NNLAP_IMPORT(nnlap_et_open, decltype(::nnlap_et_open));
  NNLAP_IMPORT(nnlap_et_load_method, decltype(::nnlap_et_load_method));
  NNLAP_IMPORT(nnlap_et_close, decltype(::nnlap_et_close));
  NNLAP_IMPORT(nnlap_et_set_input, decltype(::nnlap_et_set_input));
  NNLAP_IMPORT(nnlap_et_set_output, decltype(::nnlap_et_set_output));
  NNLAP_IMPORT(nnlap_et_run, decltype(::nnlap_et_run));
  NNLAP_IMPORT(nnlap_et_output, decltype(::nnlap_et_output));
};

// Loads the runtime at `file`, its kernels, its XNNPACK backend and the plug-in. Refuses any
// version but the plug-in's own, since a C++ interface may change with no sign of it.
Api load_api(const std::string& file);

// Throws for what a call of the plug-in returned, unless that is null.
void check(const char* error, const char* action);

}  // namespace nnlap::executorch
