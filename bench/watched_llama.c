// Stands in front of libllama, to time all that its caller does between two steps. For each step
// of one token, the file that STEP_TIMES names gets the nanoseconds before it and within it.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <llama.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long long entered, left;
static int is_one_token;

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * 1000000000LL) + time.tv_nsec;
}

int32_t llama_decode(struct llama_context* context, struct llama_batch batch) {
  entered = now();
  is_one_token = batch.n_tokens == 1;
  return ((__typeof__(&llama_decode))dlsym(RTLD_NEXT, __func__))(context, batch);
}

float* llama_get_logits_ith(struct llama_context* context, int32_t index) {
  float* const logits =
      ((__typeof__(&llama_get_logits_ith))dlsym(RTLD_NEXT, __func__))(context, index);
  const long long within = now() - entered;
  FILE* const times = is_one_token ? fopen(getenv("STEP_TIMES"), "a") : NULL;
  if (times != NULL) {
    fprintf(times, "%lld %lld\n", entered - left, within);
    fclose(times);
  }
  left = now();
  return logits;
}
