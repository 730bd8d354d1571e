/* Running a file of batches and printing the results, however the model runs. */
#pragma once

#include "cli.h"

/* Gives the outputs, as rw_context_run() does. */
typedef GPtrArray *(*RunFunc) (gpointer context, RwKeyedJaggedTensor *batch, GError **error);

gboolean run_batch_file (const RwModel *model, const char *path, RunFunc run, gpointer context,
                         GError **error);

/* Warns of what a context has repaired. */
void print_repairs (RwBadIds bad_ids, guint64 n_bad_ids, guint64 n_truncated);
