#pragma once

#include <cstddef>
#include <cstdint>

// All that crosses between the runner and the plug-in, which have different C++ libraries: C's
// calls and plain data. A call that can fail returns null, or else the name of ExecuTorch's error,
// and then the details are on stderr.
extern "C" {

struct EtSession;

// These hold for the whole process. A negative one is left as it is.
struct EtOptions {
  int threads;
  int workspace_sharing_mode;
  int weight_cache_enabled;
};

// A kernel's call, in nanoseconds from the start of its run.
struct EtEvent {
  std::size_t chain;
  std::size_t instruction;
  const char* inner_kernel;  // Within a delegate; null for the runtime's own kernel.
  std::int64_t start;
  std::int64_t duration;
};

struct EtListener {
  void (*hear)(void* context, const EtEvent* event);  // Null for no profile.
  void* context;
};

// Valid until the next run. A number has rank 0.
struct EtOutput {
  int type;  // A ScalarType. The file may declare as an integer what a run makes a real number.
  std::size_t rank;
  const std::int32_t* sizes;
  const void* data;
};

#pragma GCC visibility push(default)

// Starts a new pool of threads, so no method may be loaded. Writes back what took effect.
const char* nnlap_et_configure(EtOptions* options);

// `weights` ends with a null. The session must be closed even if this fails.
const char* nnlap_et_open(const char* path, const char* const* weights, EtListener listener,
                          EtSession** session);
const char* nnlap_et_load_method(EtSession* session, const char* name);
void nnlap_et_close(EtSession* session);

// The memory stays the caller's. Each run hands an input over anew, since a run may overwrite the
// runtime's own copy.
const char* nnlap_et_set_input(EtSession* session, std::size_t position, const std::int32_t* sizes,
                               void* data);
const char* nnlap_et_set_output(EtSession* session, std::size_t position, void* data,
                                std::size_t size);
const char* nnlap_et_run(EtSession* session);
EtOutput nnlap_et_output(EtSession* session, std::size_t position);

#pragma GCC visibility pop
}
