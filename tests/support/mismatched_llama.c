// Stands in front of the real libllama, and imitates a build whose context has other parameters.
// LONGER adds a field, SHIFTED moves some, and HIDDEN moves one where the defaults cannot show it.

#define _GNU_SOURCE
#define llama_context_default_params declared_default_params
#include <dlfcn.h>
#include <llama.h>
#undef llama_context_default_params

struct Returned {
  struct llama_context_params known;
#ifdef LONGER
  void* added;
#endif
};

struct Returned llama_context_default_params(void) {
  struct Returned returned = {((__typeof__(&declared_default_params))dlsym(RTLD_NEXT, __func__))()};
#ifdef SHIFTED
  returned.known.n_rs_seq = returned.known.n_threads;
  returned.known.n_threads_batch = 0;
#endif
  return returned;
}

struct llama_context* llama_init_from_model(struct llama_model* model,
                                            struct llama_context_params parameters) {
#ifdef HIDDEN
  parameters.n_threads_batch = 4;
#endif
  return ((__typeof__(&llama_init_from_model))dlsym(RTLD_NEXT, __func__))(model, parameters);
}
