// Stands in front of the real libLiteRt.so. From run number FAULT_FROM on, each does what FAULT
// says.

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int Run(void*, size_t, size_t, void**, size_t, void**);

static int is_fault(const char* name) {
  const char* const fault = getenv("FAULT");
  return fault != NULL && strcmp(fault, name) == 0;
}

int LiteRtRunCompiledModel(void* model, size_t signature, size_t input_count, void** inputs,
                           size_t output_count, void** outputs) {
  static long runs = 0;
  const char* const from = getenv("FAULT_FROM");
  if (++runs > (from != NULL ? strtol(from, NULL, 10) : 0)) {
    if (is_fault("crash")) raise(SIGSEGV);
    if (is_fault("killed")) raise(SIGKILL);
    if (is_fault("exit")) exit(0);
    if (is_fault("hang")) pause();
    if (is_fault("slow")) usleep(20000);
    if (is_fault("slowing")) usleep(1000 + (runs * 20));
    if (is_fault("chatter")) printf("run %ld says hello\n", runs);
    if (is_fault("idle")) return 0;
  }
  Run* real = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "LiteRtRunCompiledModel");
  return real(model, signature, input_count, inputs, output_count, outputs);
}
