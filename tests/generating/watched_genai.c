// Stands in front of the real ONNX Runtime GenAI, and writes what it sees to the file $WATCH_LOG.
// With $WATCH_NO_REWIND it fails to rewind, as GenAI does for a recurrent model.

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <glob.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static void note(const char* name, size_t number) {
  FILE* const log = fopen(getenv("WATCH_LOG"), "a");
  (void)fprintf(log, "%s %zu\n", name, number);
  (void)fclose(log);
}

__attribute__((constructor)) static void on_load(void) {
  const char* const off = getenv("ORT_DISABLE_TELEMETRY");
  note("telemetry_at_load", off == NULL || *off != '1');
}

void OgaSetTelemetryEnabled(bool on) {
  note("telemetry", on);
  REAL(OgaSetTelemetryEnabled)(on);
}

void* OgaGenerator_AppendTokens(void* generator, const int32_t* tokens, size_t count) {
  glob_t threads;
  glob("/proc/self/task/*", 0, NULL, &threads);
  note("threads", threads.gl_pathc);
  globfree(&threads);
  note("append", count);
  for (size_t i = 0; i < count; ++i) note("token", tokens[i]);
  return REAL(OgaGenerator_AppendTokens)(generator, tokens, count);
}

void* OgaGenerator_RewindTo(void* generator, size_t length) {
  return REAL(OgaGenerator_RewindTo)(generator, getenv("WATCH_NO_REWIND") ? SIZE_MAX : length);
}
