/* Running a file of batches and printing the results, however the model runs. */
#pragma once

#include "cli.h"

/* Gives the outputs, as rw_context_run() does. */
typedef GPtrArray *(*RunFunc) (gpointer context, RwKeyedJaggedTensor *batch, GError **error);

gboolean run_batch_file (const RwModel *model, const char *path, RunFunc run, gpointer context,
                         GError **error);

/* Of the model's device, and of what the context has repaired. */
void print_warnings (const RwModel *model, RwBadIds bad_ids, guint64 n_bad_ids,
                     guint64 n_truncated);
