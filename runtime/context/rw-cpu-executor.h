/* The CPU back end: it turns a bound plan into a job for the kernels, and runs it on threads. */
#pragma once

#include "runtime/context/rw-binding.h"

#include <recwire/rw-context.h>

typedef struct _RwCpuExecutor RwCpuExecutor;

typedef struct
{
  guint64 n_bad_ids, n_truncated_bags;
} RwRepairs;

/* @binding is borrowed, and @options are already checked. */
RwCpuExecutor *rw_cpu_executor_new (const RwBinding *binding, const RwContextOptions *options,
                                    GError **error);
void rw_cpu_executor_free (RwCpuExecutor *self);

const char *rw_cpu_executor_get_kernel_name (const RwCpuExecutor *self);

/* Runs what the binding holds now. If it succeeds, it adds to @repairs. */
gboolean rw_cpu_executor_run (RwCpuExecutor *self, RwRepairs *repairs, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwCpuExecutor, rw_cpu_executor_free)
