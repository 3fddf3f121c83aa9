// The least that can measure a model: it shares no code with nnlap. The model has one f32 input,
// "image", and one f32 output, "scores".
//
//   bench-bare-loop ENGINE LIBRARY MODEL IMAGE_SIZE CLASSES RUNS
//
// Prints the median in nanoseconds and the peak RSS in kB.

#include <dlfcn.h>
#include <openvino/c/openvino.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kWarmup = 10, kMostFloats = 1 << 18 };

// Every call that is used starts with a pointer or a count, takes only integers and pointers, and
// returns 0 or null for success. On 64-bit Linux one type can stand for them all.
typedef int (*Call)(const void*, ...);

static void* library;
static int64_t shape[4] = {1, 0, 0, 3};
static int64_t classes;
static _Alignas(64) float image[kMostFloats];
static _Alignas(64) float scores[kMostFloats];

static Call call;
static void* subject;
static void* input;
static void* output;
static Call* ort;

static Call find(const char* name) {
  Call function = NULL;
  *(void**)&function = dlsym(library, name);
  return function;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr)
static const void* word(intptr_t number) { return (const void*)number; }

static void require(int status) {
  if (status != 0) abort();
}

static size_t image_bytes(void) { return sizeof(float) * shape[1] * shape[2] * shape[3]; }

static void open_litert(const char* path) {
  const int64_t cpu_only[3] = {24, 2, 1};
  const int32_t image_type[18] = {1, 4, 1, (int32_t)shape[1], (int32_t)shape[2], 3};
  const int32_t scores_type[18] = {1, 2, 1, (int32_t)classes};
  void* environment = NULL;
  void* model = NULL;
  void* options = NULL;
  require(find("LiteRtCreateEnvironment")(word(1), cpu_only, &environment));
  require(find("LiteRtCreateModelFromFile")(environment, path, &model));
  require(find("LiteRtCreateOptions")((void*)&options));
  require(find("LiteRtSetOptionsHardwareAccelerators")(options, 1));
  require(find("LiteRtCreateCompiledModel")(environment, model, options, &subject));
  const Call wrap = find("LiteRtCreateTensorBufferFromHostMemory");
  require(wrap(image_type, image, image_bytes(), NULL, &input));
  require(wrap(scores_type, scores, sizeof(float) * classes, NULL, &output));
  call = find("LiteRtRunCompiledModel");
}

static int run_litert(void) {
  return call(subject, (size_t)0, (size_t)1, &input, (size_t)1, &output);
}

static void open_ort(const char* path) {
  Call* (**(*entry)(void))(uint32_t) = NULL;
  *(void**)&entry = dlsym(library, "OrtGetApiBase");
  ort = (*entry())(5);
  void* environment = NULL;
  void* options = NULL;
  void* memory = NULL;
  require(ort[3](word(2), "bare", &environment));
  require(ort[10]((void*)&options));
  require(ort[24](options, 1));
  require(ort[7](environment, path, options, &subject));
  require(ort[69](word(0), 0, &memory));
  require(ort[49](memory, image, image_bytes(), shape, (size_t)4, 1, &input));
}

static int run_ort(void) {
  static const char* const kNames[] = {"image", "scores"};
  return ort[9](subject, NULL, kNames, &input, (size_t)1, kNames + 1, (size_t)1, &output);
}

static void open_openvino(const char* path) {
  void* core = NULL;
  void* compiled = NULL;
  require(find("ov_core_create")((void*)&core));
  require(find("ov_core_compile_model_from_file")(
      core, path, "CPU", (size_t)6, &compiled, "INFERENCE_NUM_THREADS", "1",
      "INFERENCE_PRECISION_HINT", "f32", "ENABLE_CPU_PINNING", "NO"));
  require(find("ov_compiled_model_create_infer_request")(compiled, &subject));
  require(find("ov_tensor_create_from_host_ptr")(word(F32), (ov_shape_t){4, shape}, image, &input));
  require(find("ov_infer_request_set_input_tensor")(subject, input));
  call = find("ov_infer_request_infer");
}

static int run_openvino(void) { return call(subject); }

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * 1000000000) + time.tv_nsec;
}

// getrusage would report the peak of the program that started this one, if that was higher.
static long peak_rss_kb(void) {
  char status[4096] = {0};
  FILE* const file = fopen("/proc/self/status", "r");
  require(file == NULL || fread(status, 1, sizeof status - 1, file) == 0);
  fclose(file);
  return strtol(strstr(status, "VmHWM:") + strlen("VmHWM:"), NULL, 10);
}

static int ascending(const void* left, const void* right) {
  return (*(const int64_t*)left > *(const int64_t*)right) -
         (*(const int64_t*)left < *(const int64_t*)right);
}

int main(int count, char** arguments) {
  require(count != 7);
  setenv("ORT_DISABLE_TELEMETRY", "1", 1);
  library = dlopen(arguments[2], RTLD_NOW);
  require(library == NULL);
  shape[1] = shape[2] = strtol(arguments[4], NULL, 10);
  classes = strtol(arguments[5], NULL, 10);
  for (size_t i = 0; i < image_bytes() / sizeof(float); ++i) image[i] = (float)drand48();

  int (*run)(void) = run_openvino;
  if (strcmp(arguments[1], "litert") == 0) {
    open_litert(arguments[3]);
    run = run_litert;
  } else if (strcmp(arguments[1], "ort") == 0) {
    open_ort(arguments[3]);
    run = run_ort;
  } else {
    open_openvino(arguments[3]);
  }

  const long runs = strtol(arguments[6], NULL, 10);
  int64_t* const times = calloc(runs, sizeof(int64_t));
  for (int i = 0; i < kWarmup; ++i) require(run());
  for (long i = 0; i < runs; ++i) {
    const int64_t start = now();
    require(run());
    times[i] = now() - start;
  }
  qsort(times, runs, sizeof(int64_t), ascending);
  printf("%ld %ld\n", (long)times[runs / 2], peak_rss_kb());
  free(times);
}
