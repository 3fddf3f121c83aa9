// An external delegate that takes chains of NEG, for fixed shapes only, as an NPU's would. Its
// option `gain` scales each result, so that a test can see who computed it.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { kNeg = 59, kMostNodes = 64 };

typedef struct {
  int size;
  int items[kMostNodes];
} Ints;

typedef struct {
  int type;
  float* data;
  Ints* dimensions;
  int before_size[3];
  size_t size;
  void* after_size[8];
} Tensor;

typedef struct {
  Ints* inputs;
  Ints* outputs;
  void* unused[2];
  float* factor;
} Node;

typedef struct Context Context;
typedef struct Delegate Delegate;

typedef struct {
  void* (*create)(Context*, const char*, size_t);
  void (*destroy)(Context*, void*);
  int (*prepare)(Context*, Node*);
  int (*invoke)(Context*, Node*);
  void* describe;
  int32_t code;
  const char* name;
  void* unused[4];
} Kernel;

struct Context {
  size_t tensor_count;
  int (*get_plan)(Context*, Ints**);
  Tensor* tensors;
  void* self;
  int (*resize)(Context*, Tensor*, Ints*);
  void* unused[2];
  int (*get_node)(Context*, int, Node**, Kernel**);
  int (*replace)(Context*, Kernel, const Ints*, Delegate*);
};

struct Delegate {
  void* unused;
  int (*prepare)(Context*, Delegate*);
  void* more[8];
  float gain;
};

typedef struct {
  Delegate* delegate;
  Ints* nodes;
} Partition;

static void* create(Context* context, const char* buffer, size_t size) {
  (void)context;
  (void)size;
  const Partition* partition = (const void*)buffer;
  float* factor = malloc(sizeof *factor);
  *factor = 1;
  for (int i = 0; i < partition->nodes->size; ++i) *factor *= -partition->delegate->gain;
  return factor;
}

static void destroy(Context* context, void* factor) {
  (void)context;
  free(factor);
}

static int prepare(Context* context, Node* node) {
  const Ints* given = context->tensors[node->inputs->items[0]].dimensions;
  Ints* shape = calloc(1, sizeof *shape);
  shape->size = given->size;
  for (int i = 0; i < given->size; ++i) shape->items[i] = given->items[i];
  return context->resize(context, &context->tensors[node->outputs->items[0]], shape);
}

static int invoke(Context* context, Node* node) {
  const Tensor* x = &context->tensors[node->inputs->items[0]];
  float* y = context->tensors[node->outputs->items[0]].data;
  for (size_t i = 0; i < x->size / sizeof(float); ++i) y[i] = *node->factor * x->data[i];
  return 0;
}

static int take_nodes(Context* context, Delegate* delegate) {
  Ints* plan = NULL;
  Ints taken = {0};
  if (context->get_plan(context, &plan) != 0) return 1;
  for (int i = 0; i < plan->size && i < kMostNodes; ++i) {
    Node* node = NULL;
    Kernel* kernel = NULL;
    if (context->get_node(context, plan->items[i], &node, &kernel) != 0) return 1;
    if (kernel->code == kNeg) taken.items[taken.size++] = plan->items[i];
  }
  const Kernel ours = {.create = create,
                       .destroy = destroy,
                       .prepare = prepare,
                       .invoke = invoke,
                       .name = "Negator"};
  return context->replace(context, ours, &taken, delegate);
}

Delegate* tflite_plugin_create_delegate(char** keys, char** values, size_t count,
                                        void (*report)(const char*)) {
  float gain = 1;
  for (size_t i = 0; i < count; ++i) {
    if (strcmp(keys[i], "gain") == 0) {
      gain = strtof(values[i], NULL);
    } else if (strcmp(keys[i], "backend_type") != 0) {
      report("the negator knows no such option");
      return NULL;
    }
  }
  Delegate* delegate = calloc(1, sizeof *delegate);
  delegate->prepare = take_nodes;
  delegate->gain = gain;
  return delegate;
}

void tflite_plugin_destroy_delegate(Delegate* delegate) { free(delegate); }
