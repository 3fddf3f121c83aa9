/* libnnlap: runs a model on one backend, or by a plan, inside your own process.
 *
 * One thread at a time may use a session; different sessions are independent. Engines are loaded
 * on first use and stay loaded. An engine's crash is your process's. docs/library.md has more. */

#ifndef NNLAP_H
#define NNLAP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

#define NNLAP_API __attribute__((visibility("default")))

/* The values are those of nnlap's exit statuses. */
typedef enum nnlap_status {
  NNLAP_OK = 0,
  NNLAP_BAD_INPUT = 2,    /* An argument or a file. The session can still be used. */
  NNLAP_ENGINE_FAILED = 3 /* The session can only be closed. */
} nnlap_status;

typedef enum nnlap_type {
  NNLAP_OTHER = 0, /* Strings, and whatever else this API cannot exchange. */
  NNLAP_F16 = 1,
  NNLAP_BF16 = 2,
  NNLAP_F32 = 3,
  NNLAP_F64 = 4,
  NNLAP_I8 = 5,
  NNLAP_I16 = 6,
  NNLAP_I32 = 7,
  NNLAP_I64 = 8,
  NNLAP_U8 = 9,
  NNLAP_U16 = 10,
  NNLAP_U32 = 11,
  NNLAP_U64 = 12,
  NNLAP_BOOL = 13
} nnlap_type;

/* Row-major, in native byte order. */
typedef struct nnlap_tensor {
  const char* name;
  nnlap_type type;
  size_t rank;
  const int64_t* shape; /* -1 for a size that is free. */
  const void* data;
  size_t bytes;
} nnlap_tensor;

typedef struct nnlap_session nnlap_session;

/* NOLINTEND(modernize-use-using, performance-enum-size) */

/* Lets a plan's backends have lib=, ops= and set.KEY=, which can load code and write files. */
#define NNLAP_TRUST_PLAN 1U

/* Opens a model of any format that nnlap runs, on a backend such as "litert:xnnpack,threads=2".
 * A null `backend` stands for the format's home engine, a null `signature` for the first. */
NNLAP_API nnlap_status nnlap_open_backend(const char* model, const char* signature,
                                          const char* backend, nnlap_session** session);

/* Refuses a plan that was made for another model. The inputs have the plan's shapes. */
NNLAP_API nnlap_status nnlap_open_plan(const char* model, const char* plan, unsigned flags,
                                       nnlap_session** session);

/* Takes null too. */
NNLAP_API void nnlap_close(nnlap_session* session);

NNLAP_API size_t nnlap_input_count(const nnlap_session* session);
NNLAP_API size_t nnlap_output_count(const nnlap_session* session);

/* `data` is null, and `bytes` is 0 if a size is free. The rest is valid until the session closes.
 */
NNLAP_API nnlap_status nnlap_describe_input(const nnlap_session* session, size_t index,
                                            nnlap_tensor* input);

/* Copies the tensor in, where it stays until it is set again. Its name is not looked at. */
NNLAP_API nnlap_status nnlap_set_input(nnlap_session* session, size_t index,
                                       const nnlap_tensor* input);

/* Every input must have been set. Returns when the outputs are ready. */
NNLAP_API nnlap_status nnlap_run(nnlap_session* session);

/* For throughput: nnlap_submit sends the inputs that are set on their way, and nnlap_receive waits
 * for the outputs of the oldest submission. Up to nnlap_depth submissions may be in flight, which
 * is 1 unless the plan is a pipeline. nnlap_run needs none to be. */
NNLAP_API size_t nnlap_depth(const nnlap_session* session);
NNLAP_API nnlap_status nnlap_submit(nnlap_session* session);
NNLAP_API nnlap_status nnlap_receive(nnlap_session* session);

/* After nnlap_run or nnlap_receive. Valid until the next of those, or nnlap_set_input, nnlap_submit
 * or nnlap_close. */
NNLAP_API nnlap_status nnlap_get_output(nnlap_session* session, size_t index, nnlap_tensor* output);

/* Why this thread's latest failed call failed. Valid until another fails. */
NNLAP_API const char* nnlap_last_error(void);

/* Something to know about a session, such as that its plan is for another device; or null. */
NNLAP_API const char* nnlap_warning(const nnlap_session* session);

NNLAP_API const char* nnlap_version(void);

#ifdef __cplusplus
}
#endif

#endif
