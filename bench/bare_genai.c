// The least that can time a generation on ONNX Runtime GenAI: it shares no code with nnlap.
//
//   bench-bare-genai LIBRARY FOLDER generate|append CONTEXT DEPTH NEW_TOKENS RUNS TOKEN...
//
// The tokens are the prompt, which is repeated to fill DEPTH. `generate` is GenAI's own greedy
// loop; `append` only runs the model, on the prompt's tokens. It has one thread, and one run to
// warm up. For each other run it prints the prefill's nanoseconds, and those of all later steps;
// at last, the new tokens.

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kFirstToken = 8, kMostTokens = 4096 };

// Every such call starts with a pointer, takes only integers and pointers, and returns null for
// success. On 64-bit Linux one type can stand for them all.
typedef void* (*Call)(const void*, ...);

static void* library;

static Call find(const char* name) {
  Call function = NULL;
  *(void**)&function = dlsym(library, name);
  if (function == NULL) abort();
  return function;
}

static void require(void* result) {
  if (result == NULL) return;
  (void)fprintf(stderr, "%s\n", (const char*)find("OgaResultGetError")(result));
  abort();
}

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * 1000000000) + time.tv_nsec;
}

static void* open_generator(const char* folder, size_t context) {
  void* config = NULL;
  void* model = NULL;
  void* params = NULL;
  void* generator = NULL;
  void* (*set_number)(void*, const char*, double) = NULL;
  *(void**)&set_number = dlsym(library, "OgaGeneratorParamsSetSearchNumber");
  require(find("OgaCreateConfig")(folder, &config));
  require(find("OgaConfigOverlay")(
      config, "{\"model\": {\"decoder\": {\"session_options\": {\"intra_op_num_threads\": 1}}}}"));
  require(find("OgaCreateModelFromConfig")(config, &model));
  require(find("OgaCreateGeneratorParams")(model, &params));
  require(set_number(params, "max_length", (double)context));
  require(find("OgaCreateGenerator")(model, params, &generator));
  return generator;
}

int main(int count, char** words) {
  static int32_t tokens[kMostTokens];
  if (count <= kFirstToken) return 2;
  const bool generates = strcmp(words[3], "generate") == 0;
  const size_t context = strtoul(words[4], NULL, 10);
  const size_t depth = strtoul(words[5], NULL, 10);
  const size_t new_tokens = strtoul(words[6], NULL, 10);
  const size_t runs = strtoul(words[7], NULL, 10);
  const size_t prompt = count - kFirstToken;
  if (depth > kMostTokens || prompt > kMostTokens) return 2;
  for (size_t i = 0; i < kMostTokens; ++i)
    tokens[i] = (int32_t)strtol(words[kFirstToken + (i % prompt)], NULL, 10);

  setenv("ORT_DISABLE_TELEMETRY", "1", 1);
  library = dlopen(words[1], RTLD_LAZY);
  if (library == NULL) return 2;
  find("OgaSetTelemetryEnabled")(NULL);
  void* const generator = open_generator(words[2], context);
  const Call append = find("OgaGenerator_AppendTokens");
  const Call generate = find("OgaGenerator_GenerateNextToken");
  if (depth > 0) require(append(generator, tokens, depth));

  for (size_t run = 0; run <= runs; ++run) {
    require(find("OgaGenerator_RewindTo")(generator, depth));
    const int64_t start = now();
    require(append(generator, tokens, prompt));
    const int64_t prefilled = now();
    if (generates) require(generate(generator));  // The first only samples.
    const int64_t sampled = now();
    for (size_t step = 1; step < new_tokens; ++step)
      require(generates ? generate(generator) : append(generator, &tokens[step], (size_t)1));
    const int64_t end = now();
    if (run > 0) printf("%ld %ld\n", prefilled - start, end - sampled);
  }

  const int32_t* const sequence = find("OgaGenerator_GetSequenceData")(generator, (size_t)0);
  const size_t length = (size_t)find("OgaGenerator_GetSequenceCount")(generator, (size_t)0);
  for (size_t i = depth + prompt; i < length; ++i) printf("%d ", sequence[i]);
  printf("\n");
  return 0;
}
