// Stands in front of the real libLiteRt.so. From run number FAULT_FROM on, each does what FAULT
// says. FAULT_IN moves that to an earlier phase.

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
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

static void go_wrong(long runs) {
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

int LiteRtRunCompiledModel(void* model, size_t signature, size_t input_count, void** inputs,
                           size_t output_count, void** outputs) {
  static long runs = 0;
  const char* const from = getenv("FAULT_FROM");
  if (++runs > (from != NULL ? strtol(from, NULL, 10) : 0)) {
    go_wrong(runs);
    if (is_fault("idle")) return 0;
  }
  CALL_REAL(LiteRtRunCompiledModel, model, signature, input_count, inputs, output_count, outputs);
}
