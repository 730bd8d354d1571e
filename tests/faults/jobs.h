/* Every allocation that may fail, and every call on a file, fails in turn. A job then gives a clear
 * error and leaves all as it was, or else its usual result. Under AddressSanitizer, that includes
 * the heap. */
#pragma once

#include "tests/faults/faults.h"
#include "tests/support/rw-test.h"

#include <recwire/recwire.h>

/* What jobs start from. Those that write, write @outputs. */
typedef struct
{
  const char *model_path, *weights_path, *outputs[2];
  GBytes *config_json, *batch_json;
  RwModel *on_meta, *model;
  RwKeyedJaggedTensor *batch;
  GPtrArray *pooled;
} Given;

extern Given given;

/* Appends what it computes to @result. */
typedef gboolean (*Job) (GByteArray *result, int variant, GError **error);

/* @function must be among those whose failure stops the job, or the linker has missed it. */
void fail_each_call (Job job, int variant, const char *function);

/* Each gives FALSE for NULL. */
gboolean append_bytes (GByteArray *result, GBytes *owned);
gboolean append_tensor (GByteArray *result, const DLTensor *tensor);
gboolean append_outputs (GByteArray *result, GPtrArray *owned);

/* Runs the given batch in a new context. If the run fails, checks that the context can go on. */
gboolean run_and_recover (GByteArray *result, RwModel *model, const RwContextOptions *options,
                          GError **error);

gboolean export_with_sample (const char *path, RwRowLayout layout, GError **error);
