// Stands in front of the real libLiteRt.so. From run number FAULT_FROM on, each does what FAULT
// says. FAULT_IN moves that to an earlier phase, and FAULT_CPU spares the runs on other CPUs.

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_set(const char* variable, const char* value) {
  const char* const actual = getenv(variable);
  return actual != NULL && strcmp(actual, value) == 0;
}

static int is_fault(const char* name) { return is_set("FAULT", name); }

static int is_on_faulty_cpu(void) {
  const char* const cpu = getenv("FAULT_CPU");
  return cpu == NULL || strtol(cpu, NULL, 10) == sched_getcpu();
}

static void go_wrong(long runs) {
  if (!is_on_faulty_cpu()) return;
  if (is_fault("crash")) raise(SIGSEGV);
  if (is_fault("killed")) raise(SIGKILL);
  if (is_fault("runner killed")) kill(getppid(), SIGKILL);
  if (is_fault("exit")) exit(0);
  if (is_fault("hang") || is_fault("runner killed")) pause();
  if (is_fault("slow")) usleep(20000);
  if (is_fault("slowing")) usleep(1000 + (runs * 20));
  if (is_fault("chatter")) printf("run %ld says hello\n", runs);
}

#define CALL_REAL(function, ...)                \
  __typeof__(function)* real = NULL;            \
  *(void**)&real = dlsym(RTLD_NEXT, #function); \
  return real(__VA_ARGS__)

int LiteRtCreateEnvironment(int count, void* options, void* environment) {
  if (is_set("FAULT_IN", "start")) go_wrong(0);
  CALL_REAL(LiteRtCreateEnvironment, count, options, environment);
}

int LiteRtCreateModelFromFile(void* environment, const char* path, void* model) {
  if (is_set("FAULT_IN", "load")) go_wrong(0);
  CALL_REAL(LiteRtCreateModelFromFile, environment, path, model);
}

int LiteRtCreateCompiledModel(void* environment, void* model, void* options, void* compiled) {
  if (is_set("FAULT_IN", "prepare")) go_wrong(0);
  CALL_REAL(LiteRtCreateCompiledModel, environment, model, options, compiled);
}

int LiteRtGetTensorBufferPackedSize(void* buffer, size_t* size);
int LiteRtGetTensorBufferHostMemory(void* buffer, void** memory);
int LiteRtGetTensorBufferTensorType(void* buffer, void* type);

enum { kMostOutputs = 64, kMostRank = 8 };

struct TensorType {
  int element_type;
  unsigned rank : 7;
  int dimensions[kMostRank];
  unsigned strides[kMostRank];
};

static void exchange(char* a, char* b, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    const char held = a[i];
    a[i] = b[i];
    b[i] = held;
  }
}

// The first two along the last axis that has several.
static void swap_channels(void* buffer, char* memory, size_t size) {
  struct TensorType type = {0};
  LiteRtGetTensorBufferTensorType(buffer, &type);
  size_t count = 1;
  size_t channels = 1;
  for (unsigned axis = 0; axis < type.rank; ++axis) {
    count *= type.dimensions[axis];
    if (type.dimensions[axis] > 1) channels = type.dimensions[axis];
  }
  if (channels < 2 || count == 0) return;
  const size_t width = size / count;
  for (char* row = memory; row < memory + size; row += channels * width)
    exchange(row, row + width, width);
}

static void spoil(size_t index, void* buffer) {
  static char* previous[kMostOutputs];
  size_t size = 0;
  void* memory = NULL;
  if (LiteRtGetTensorBufferPackedSize(buffer, &size) != 0 ||
      LiteRtGetTensorBufferHostMemory(buffer, &memory) != 0)
    return;
  if (is_fault("zeros")) memset(memory, 0, size);
  if (is_fault("swapped") && index == 0) swap_channels(buffer, memory, size);
  if (is_fault("stale") && index < kMostOutputs) {  // The outputs of the run before.
    if (previous[index] == NULL) previous[index] = memcpy(malloc(size), memory, size);
    exchange(previous[index], memory, size);
  }
}

static int run_really(void* model, size_t signature, size_t input_count, void** inputs,
                      size_t output_count, void** outputs) {
  __typeof__(run_really)* real = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "LiteRtRunCompiledModel");
  return real(model, signature, input_count, inputs, output_count, outputs);
}

int LiteRtRunCompiledModel(void* model, size_t signature, size_t input_count, void** inputs,
                           size_t output_count, void** outputs) {
  static long runs = 0;
  const char* const from = getenv("FAULT_FROM");
  const int faulty = ++runs > (from != NULL ? strtol(from, NULL, 10) : 0);
  if (faulty) go_wrong(runs);
  if (faulty && is_fault("idle")) return 0;
  const int status = run_really(model, signature, input_count, inputs, output_count, outputs);
  for (size_t i = 0; faulty && i < output_count; ++i) spoil(i, outputs[i]);
  return status;
}
