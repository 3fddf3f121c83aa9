// Stands in front of the ONNX Runtime that REAL_ORT names. It claims to have the provider PRETEND,
// as in "QNN", while the CPU does the work, and appends what that provider is told to the file
// TOLD.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kSlots = 413 };

typedef const char* const* Texts;

struct Base {
  void* const* (*table)(uint32_t version);
  const char* (*version)(void);
};

static const struct Base* real_base;
static void* const* real_table;
static char provider[64];

static void tell(const char* key, const char* value) {
  FILE* const file = fopen(getenv("TOLD"), "a");
  fprintf(file, "%s=%s\n", key, value);
  fclose(file);
}

static void* list_providers(const char*** names, int* count) {
  static const char* listed[] = {provider, "CPUExecutionProvider"};
  *names = listed;
  *count = 2;
  return NULL;
}

static void* do_nothing(void) { return NULL; }

static void* name_provider(const void* graph, const char** name) {
  (void)graph;
  *name = provider;
  return NULL;
}

static void* add_entry(void* session, const char* key, const char* value) {
  tell(key, value);
  __typeof__(add_entry)* real = NULL;
  *(void**)&real = real_table[130];
  return real(session, key, value);
}

static void* update_options(void* options, Texts keys, Texts values, size_t count) {
  (void)options;
  for (size_t i = 0; i < count; ++i) tell(keys[i], values[i]);
  return NULL;
}

static void* append_generic(void* session, const char* name, Texts keys, Texts values,
                            size_t count) {
  tell("call", "generic");
  tell("name", name);
  return update_options(session, keys, values, count);
}

static void* create_options(void** options) {
  *options = provider;
  return NULL;
}

#define APPEND(function, call)  \
  static void* function(void) { \
    tell("call", call);         \
    return NULL;                \
  }
APPEND(append_tensorrt, "TensorRT_V2")
APPEND(append_cuda, "CUDA_V2")
APPEND(append_cann, "CANN")
APPEND(append_dnnl, "Dnnl")

void* OrtSessionOptionsAppendExecutionProvider_Nnapi(void* session, uint32_t flags) {
  (void)session;
  char text[16];
  snprintf(text, sizeof text, "%u", flags);
  tell("flags", text);
  return NULL;
}

void* OrtSessionOptionsAppendExecutionProvider_VSINPU(void* session) {
  (void)session;
  tell("call", "VSINPU");
  return NULL;
}

typedef void (*Function)(void);

static void replace(void** table, int slot, Function function) {
  memcpy((void*)&table[slot], (const void*)&function, sizeof function);
}

// A provider's own calls stand together: append, create, update, print and release.
static void replace_own_calls(void** table, int first, Function append) {
  replace(table, first, append);
  replace(table, first + 1, (Function)create_options);
  replace(table, first + 2, (Function)update_options);
  replace(table, first + 4, (Function)do_nothing);
}

static void* const* table_of(uint32_t version) {
  static void* table[kSlots];
  real_table = real_base->table(version);
  memcpy((void*)table, (const void*)real_table, sizeof table);
  replace(table, 125, (Function)list_providers);
  replace(table, 126, (Function)do_nothing);
  replace(table, 130, (Function)add_entry);
  replace(table, 216, (Function)append_generic);
  replace(table, 408, (Function)name_provider);
  replace_own_calls(table, 170, (Function)append_tensorrt);
  replace_own_calls(table, 204, (Function)append_cuda);
  replace_own_calls(table, 220, (Function)append_cann);
  replace_own_calls(table, 239, (Function)append_dnnl);
  return table;
}

const struct Base* OrtGetApiBase(void) {
  static struct Base base;
  __typeof__(OrtGetApiBase)* real = NULL;
  *(void**)&real = dlsym(dlopen(getenv("REAL_ORT"), RTLD_LAZY), "OrtGetApiBase");
  real_base = real();
  snprintf(provider, sizeof provider, "%sExecutionProvider", getenv("PRETEND"));
  base = (struct Base){table_of, real_base->version};
  return &base;
}
