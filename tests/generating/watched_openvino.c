// Stands in front of the real OpenVINO, and writes to the file $WATCH_LOG the process of each
// asynchronous call.

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int ov_infer_request_start_async(void* request) {
  FILE* const log = fopen(getenv("WATCH_LOG"), "a");
  (void)fprintf(log, "%d\n", getpid());
  (void)fclose(log);
  return ((int (*)(void*))dlsym(RTLD_NEXT, __func__))(request);
}
