/* Runs a model through libnnlap, and prints the numbers of its f32 outputs.
 *
 *   run_plan MODEL PLAN.json|BACKEND INPUT.bin...
 */

#include <nnlap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(nnlap_status status) {
  if (status == NNLAP_OK) return;
  fprintf(stderr, "%s\n", nnlap_last_error());
  exit((int)status);
}

static void set_input_from_file(nnlap_session* session, size_t index, const char* path) {
  nnlap_tensor input;
  check(nnlap_describe_input(session, index, &input));
  void* data = malloc(input.bytes);
  FILE* file = fopen(path, "rb");
  if (data == NULL || file == NULL) {
    perror(path);
    exit(NNLAP_BAD_INPUT);
  }
  input.bytes = fread(data, 1, input.bytes, file);
  input.data = data;
  check(nnlap_set_input(session, index, &input));
  fclose(file);
  free(data);
}

int main(int argc, char** argv) {
  if (argc < 3) {
    fprintf(stderr, "usage: run_plan MODEL PLAN.json|BACKEND INPUT.bin...\n");
    return NNLAP_BAD_INPUT;
  }
  nnlap_session* session = NULL;
  check(strstr(argv[2], ".json") != NULL ? nnlap_open_plan(argv[1], argv[2], 0, &session)
                                         : nnlap_open_backend(argv[1], NULL, argv[2], &session));
  if (nnlap_warning(session) != NULL) fprintf(stderr, "warning: %s\n", nnlap_warning(session));

  for (int i = 3; i < argc; ++i) set_input_from_file(session, (size_t)i - 3, argv[i]);
  check(nnlap_run(session));

  for (size_t index = 0; index < nnlap_output_count(session); ++index) {
    nnlap_tensor output;
    check(nnlap_get_output(session, index, &output));
    if (output.type != NNLAP_F32) continue;
    const float* values = output.data;
    for (size_t i = 0; i < output.bytes / sizeof(float); ++i) printf("%.9g\n", values[i]);
  }
  nnlap_close(session);
  return 0;
}
