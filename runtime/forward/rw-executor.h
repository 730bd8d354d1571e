/* A back end, as a context sees it. Each puts an RwExecutor first in a struct of its own. */
#pragma once

#include "runtime/forward/rw-binding.h"
#include "runtime/model/rw-remote-tables.h"

#include <recwire/rw-context.h>

typedef struct
{
  guint64 n_bad_ids, n_truncated_bags;
} RwRepairs;

typedef struct _RwExecutor RwExecutor;
struct _RwExecutor
{
  const char *kernel_name;

  /* Runs what the binding holds now. If it succeeds, it adds to @repairs. */
  gboolean (*run) (RwExecutor *self, RwRepairs *repairs, GError **error);

  /* run(), in two halves. They are NULL where there are no streams. */
  gboolean (*enqueue) (RwExecutor *self, gpointer stream, GError **error);
  gboolean (*wait) (RwExecutor *self, gpointer stream, RwRepairs *repairs, GError **error);

  void (*free) (RwExecutor *self);
};

/* @binding is borrowed, and @options are already checked. */
RwExecutor *rw_cpu_executor_new (const RwBinding *binding, const RwContextOptions *options,
                                 GError **error);
RwExecutor *rw_cuda_executor_new (const RwBinding *binding, const RwContextOptions *options,
                                  GError **error);
RwExecutor *rw_remote_executor_new (const RwBinding *binding, const RwRemoteTables *tables,
                                    const RwContextOptions *options);

static inline void
rw_executor_free (RwExecutor *self)
{
  self->free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwExecutor, rw_executor_free)

static inline RwPoolBadIdRule
rw_bad_ids_to_rule (RwBadIds bad_ids)
{
  static const RwPoolBadIdRule rules[] = {
    [RW_BAD_IDS_ERROR] = RW_POOL_BAD_ID_STOP,
    [RW_BAD_IDS_SKIP] = RW_POOL_BAD_ID_SKIP,
    [RW_BAD_IDS_ROW0] = RW_POOL_BAD_ID_ROW0,
  };
  return rules[bad_ids];
}
