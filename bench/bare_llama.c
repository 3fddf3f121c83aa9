// A greedy loop on llama.cpp's own interface, compiled against the library's own headers.
//
//   bare_llama MODEL BACKENDS NEW_TOKENS TOKEN...
//
// Prints the new tokens. BACKENDS is the folder of ggml's backends.

#include <llama.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  if (argc < 5) return 2;
  const int new_tokens = atoi(argv[3]);
  int count = argc - 4;
  llama_token tokens[count];
  for (int i = 0; i < count; ++i) tokens[i] = atoi(argv[4 + i]);

  if (ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU) == NULL)
    ggml_backend_load_all_from_path(argv[2]);
  llama_backend_init();
  struct llama_model_params of_model = llama_model_default_params();
  of_model.n_gpu_layers = 0;
  struct llama_model* const model = llama_model_load_from_file(argv[1], of_model);
  if (model == NULL) return 1;
  struct llama_context_params of_context = llama_context_default_params();
  of_context.n_ctx = count + new_tokens;
  of_context.n_threads = of_context.n_threads_batch = 1;
  of_context.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
  struct llama_context* const context = llama_init_from_model(model, of_context);
  if (context == NULL) return 1;

  struct llama_sampler* const greedy = llama_sampler_init_greedy();
  for (int step = 0; step < new_tokens; ++step, count = 1) {
    if (llama_decode(context, llama_batch_get_one(tokens, count)) != 0) return 1;
    tokens[0] = llama_sampler_sample(greedy, context, -1);
    printf("%d\n", tokens[0]);
  }
  return 0;
}
